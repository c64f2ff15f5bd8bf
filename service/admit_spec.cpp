#include <algorithm>

#include "core/base/try.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/spec/fit.hpp"
#include "service/gpus.hpp"
#include "service/stored_spec.hpp"

namespace gpuprobe {

Result<Spec> stored_spec(const Call& call, const Batch& batch, const std::string& name) {
  std::optional<Record> found = GPUPROBE_TRY(find_record(call, batch, cat("spec/", name)));
  if (found) return *std::move(found->spec);
  const std::vector<Record> specs = GPUPROBE_TRY(call.find({.kinds = {RecordKind::kSpec}}));
  std::vector<std::string_view> names;
  for (const Record& record : specs) names.push_back(record.spec->name);
  const std::string nearest = did_you_mean(name, names);
  return not_found("no spec named ", quoted(name), " is stored in ", call.store_name,
                   nearest.empty() ? "; add it with gpuprobe params add SPEC.toml" : nearest);
}

Result<> admit_spec(const Spec& spec) { return admit(spec); }

Result<> admit_spec_choice(const Call& call, const Batch& batch, const Choice& choice) {
  if (choice.values.empty()) return invalid("a choice needs values");
  // Measurements and bans may come before their spec, or outlive its ranges.
  if (choice.kind != ChoiceKind::kPinned) return {};
  const CompiledSpec spec =
      GPUPROBE_TRY(CompiledSpec::of(GPUPROBE_TRY(stored_spec(call, batch, choice.spec))));
  const Gpu named = gpu_of(call, choice);
  Result<> verdict = admit_pin(spec, choice.values, named ? *named : Profile{.name = choice.gpu});
  if (verdict) return verdict;

  // A pin is for a name, which cards with more memory may share. It is served where it fits.
  const auto fits_namesake = [&](const Profile& gpu) {
    if (model_key(gpu.name) != model_key(choice.gpu)) return false;
    Profile idle = gpu;
    idle.free_memory.reset();
    const bool comparable = idle.global_memory && idle.shared_per_block_optin;
    return comparable && admit_pin(spec, choice.values, idle);
  };
  const auto any_fits = [&](const std::vector<Gpu>& gpus) {
    return std::any_of(gpus.begin(), gpus.end(),
                       [&](const Gpu& gpu) { return fits_namesake(*gpu); });
  };
  const auto fits_entry = [&](const auto& entry) {
    return entry.second->device && fits_namesake(*entry.second->device);
  };
  if (std::any_of(catalog().begin(), catalog().end(), fits_namesake) ||
      std::any_of(batch.begin(), batch.end(), fits_entry) ||
      any_fits(GPUPROBE_TRY(stored_gpus(call))) || any_fits(call.local.latest()->gpus)) {
    return {};
  }
  return verdict;
}

}  // namespace gpuprobe
