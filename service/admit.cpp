#include "service/admit.hpp"

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/device/facts.hpp"
#include "core/rules/check.hpp"
#include "core/suggest/choices.hpp"
#include "io/json.hpp"
#include "service/gpus.hpp"
#include "service/store/keys.hpp"

namespace gpuprobe {
namespace {

// Fills in what the key depends on, and checks what needs no other record.
Result<> normalise(Record& record) {
  const int bodies = !!record.device + !!record.kernel + !!record.binary + !!record.spec +
                     !!record.choice + !!record.launch;
  if (bodies != 1) return invalid("a record needs exactly one body, and this has ", bodies);
  record.deleted = false;
  if (record.device) {
    record.device->free_memory.reset();
    fill_from_architecture(*record.device);
    return validate(*record.device);
  }
  if (record.kernel) {
    if (record.kernel->name.empty()) return invalid("a kernel needs a name");
    if (record.kernel->id.empty())
      record.kernel->id = hash_of(to_json(*record.kernel, JsonStyle::kBrief));
    return validate(*record.kernel);
  }
  if (record.binary && record.binary->id.empty()) return invalid("a binary needs an id");
  if (record.spec) return admit_spec(*record.spec);
  if (record.launch) return validate(record.launch->launch);
  if (!record.choice) return {};
  const Choice& choice = *record.choice;
  if (choice.kernel.empty() == choice.spec.empty()) {
    return invalid("a choice is for either a kernel or a spec");
  }
  if (choice.gpu.empty()) return invalid("a choice needs a GPU model or architecture");
  if (choice.size_class.value_or(0) < 0 || choice.size_class > 64) {
    return invalid("a size class is a bit width, from 0 to 64");
  }
  return {};
}

Result<> admit_kernel_choice(const Call& call, const Batch& batch, const Choice& choice) {
  constexpr std::array<std::string_view, 4> kNames{"block", "block_y", "block_z", "dynamic_shared"};
  for (const auto& [name, value] : choice.values) {
    if (std::find(kNames.begin(), kNames.end(), name) == kNames.end()) {
      return invalid("a kernel has no value named ", quoted(name), did_you_mean(name, kNames));
    }
    if (value < 0) return invalid(name, " is negative");
  }
  if (!choice.values.contains("block")) return invalid("a kernel's choice needs a block");
  if (choice.kind != ChoiceKind::kPinned) return {};
  // Where either is not known yet, the rules still apply when the pin is served.
  const std::optional<Record> kernel =
      GPUPROBE_TRY(find_record(call, batch, cat("kernel/", choice.kernel)));
  const Gpu gpu = kernel ? gpu_of(call, choice) : nullptr;
  if (!gpu) return {};
  Launch launch{.block = block_of(choice.values)};
  if (const auto shared = choice.values.find("dynamic_shared"); shared != choice.values.end()) {
    launch.opt_in = launch.dynamic_shared = shared->second;
  }
  for (const Finding& finding : check_launch(*gpu, *kernel->kernel, launch).findings) {
    if (finding.severity != Severity::kError) continue;
    return invalid("the pin would fail on ", gpu->name, " with ", finding.code, ": ",
                   finding.message, "; ", finding.fix);
  }
  return {};
}

}  // namespace

Result<std::optional<Record>> find_record(const Call& call, const Batch& batch,
                                          const std::string& key) {
  if (const auto given = batch.find(key); given != batch.end())
    return std::optional(*given->second);
  std::vector<Record> stored = GPUPROBE_TRY(call.find({.keys = {key}}));
  return stored.empty() ? std::nullopt : std::optional(std::move(stored.back()));
}

Result<> admit_merged(std::span<Record> records) {
  for (Record& record : records) {
    if (record.deleted) {
      record = {record.key, "", record.origin, 0, true, record.updated_at};
      continue;
    }
    GPUPROBE_TRY(at(quoted(record.key), normalise(record)));
    if (!record.key.starts_with(cat(name_of(kind_of(record)), '/'))) {
      return invalid(quoted(record.key), " is not the key of a ", name_of(kind_of(record)));
    }
  }
  return {};
}

Result<> admit(const Call& call, std::span<Record> records) {
  const auto placed = [&](const Record& record, Result<> result) {
    if (result || records.size() == 1) return result;
    return at(cat("record ", &record - records.data() + 1), std::move(result));
  };
  Batch batch;
  for (Record& record : records) {
    GPUPROBE_TRY(placed(record, normalise(record)));
    record.key = key_of(record);
    batch[record.key] = &record;
  }
  for (const Record& record : records) {
    if (!record.choice) continue;
    const auto admit_choice = record.choice->spec.empty() ? admit_kernel_choice : admit_spec_choice;
    GPUPROBE_TRY(admit_choice(call, batch, *record.choice));
  }
  return {};
}

}  // namespace gpuprobe
