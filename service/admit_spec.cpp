#include <algorithm>

#include "core/base/try.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/spec/fit.hpp"
#include "service/gpus.hpp"
#include "service/limits.hpp"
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

Result<> PinJudge::admit_for_spec(const Choice& pin) {
  auto known = specs_.find(pin.spec);
  if (known == specs_.end()) {
    Spec stored = GPUPROBE_TRY(stored_spec(call_, batch_, pin.spec));
    known = specs_.emplace(pin.spec, GPUPROBE_TRY(CompiledSpec::of(std::move(stored)))).first;
  }
  const CompiledSpec& spec = known->second;
  GPUPROBE_TRY(count(footprint(spec.spec())));
  const Gpu named = GPUPROBE_TRY(gpu_for(pin));
  const Result<> verdict = admit_pin(spec, pin.values, named ? *named : Profile{.name = pin.gpu});
  return verdict || GPUPROBE_TRY(fits_namesake(spec, pin)) ? Result<>{} : verdict;
}

// A pin is for a name, which cards with more memory may share. It is served where it fits.
Result<bool> PinJudge::fits_namesake(const CompiledSpec& spec, const Choice& pin) {
  const auto add = [&](const Profile& gpu) {
    if (!gpu.global_memory || !gpu.shared_per_block_optin) return;
    namesakes_.emplace(model_key(gpu.name), gpu)->second.free_memory.reset();
  };
  if (namesakes_.empty()) {
    for (const Profile& gpu : catalog()) add(gpu);
    for (const auto& [key, record] : batch_) {
      if (record->device) add(*record->device);
    }
    for (const Gpu& gpu : GPUPROBE_TRY(stored_gpus(call_))) add(*gpu);
    const auto local = call_.local.latest();
    for (const Gpu& gpu : local->gpus) add(*gpu);
  }
  for (auto [gpu, end] = namesakes_.equal_range(model_key(pin.gpu)); gpu != end; ++gpu) {
    GPUPROBE_TRY(count(footprint(spec.spec())));
    if (admit_pin(spec, pin.values, gpu->second)) return true;
  }
  return false;
}

}  // namespace gpuprobe
