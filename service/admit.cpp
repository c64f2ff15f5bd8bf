#include "service/admit.hpp"

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/device/facts.hpp"
#include "core/rules/check.hpp"
#include "core/spec/fit.hpp"
#include "core/suggest/choices.hpp"
#include "io/json.hpp"
#include "service/gpus.hpp"
#include "service/limits.hpp"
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
  if (record.spec) return admit(*record.spec);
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

// Admitting a spec evaluates it at every point.
Result<> admit_sizes(std::span<const Record> records) {
  constexpr Count kMostSpecSteps = 20 * CompiledSpec::kMostSteps;
  // Going to the next point costs about this much.
  constexpr Count kStepsOfAPoint = 8;
  Count steps = 0;
  for (const Record& record : records) {
    if (record.device) GPUPROBE_TRY(admit_size(*record.device));
    if (!record.spec) continue;
    const Result<CompiledSpec> spec = CompiledSpec::of(*record.spec);
    if (spec &&
        (steps += spec->combinations() * (spec->steps() + kStepsOfAPoint)) > kMostSpecSteps) {
      return too_large("together, the specs take more than the limit of ", kMostSpecSteps,
                       " steps; store fewer at once");
    }
  }
  return {};
}

Result<> admit_kernel_values(const Choice& choice) {
  constexpr std::array<std::string_view, 4> kNames{"block", "block_y", "block_z", "dynamic_shared"};
  for (const auto& [name, value] : choice.values) {
    if (std::find(kNames.begin(), kNames.end(), name) == kNames.end()) {
      return invalid("a kernel has no value named ", quoted(name), did_you_mean(name, kNames));
    }
    if (value < 0) return invalid(name, " is negative");
  }
  if (!choice.values.contains("block")) return invalid("a kernel's choice needs a block");
  return {};
}

}  // namespace

Result<Gpu> PinJudge::gpu_for(const Choice& pin) {
  constexpr std::size_t kMostModels = 1'000;
  const std::string key =
      cat(pin.gpu, '\n', pin.compute_capability ? pin.compute_capability->sm() : 0);
  if (const auto known = gpus_.find(key); known != gpus_.end()) return known->second;
  if (gpus_.size() == kMostModels)
    return too_large("the pins are for more than the limit of ", kMostModels, " models");
  return gpus_[key] = gpu_of(call_, pin);
}

// A short pin may name a large record.
Result<> PinJudge::count(Bytes judged) {
  constexpr Bytes kMostJudged = 2 * kGiB;
  if ((judged_ += judged) <= kMostJudged) return {};
  return too_large("the pins times their kernels and specs are over the limit of ",
                   size_text(kMostJudged), "; store fewer at once");
}

Result<> PinJudge::admit_for_kernel(const Choice& choice) {
  // Where either is not known yet, the rules still apply when the pin is served.
  const std::optional<Record> kernel =
      GPUPROBE_TRY(find_record(call_, batch_, cat("kernel/", choice.kernel)));
  if (!kernel) return {};
  GPUPROBE_TRY(count(footprint(*kernel)));
  const Gpu gpu = GPUPROBE_TRY(gpu_for(choice));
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

Result<std::optional<Record>> find_record(const Call& call, const Batch& batch,
                                          const std::string& key) {
  if (const auto given = batch.find(key); given != batch.end())
    return std::optional(*given->second);
  std::vector<Record> stored = GPUPROBE_TRY(call.find({.keys = {key}}));
  return stored.empty() ? std::nullopt : std::optional(std::move(stored.back()));
}

Result<> admit_merged(std::span<Record> records) {
  // A batch that is too much work is refused whole, and its sender halves it.
  if (records.size() > 1) GPUPROBE_TRY(admit_sizes(records));
  for (Record& record : records) {
    if (record.deleted) {
      record = {record.key, "", record.origin, 0, true, record.updated_at};
      continue;
    }
    if (records.size() == 1) GPUPROBE_TRY(at(quoted(record.key), admit_sizes(records)));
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
  GPUPROBE_TRY(admit_sizes(records));
  Batch batch;
  for (Record& record : records) {
    GPUPROBE_TRY(placed(record, normalise(record)));
    record.key = key_of(record);
    batch[record.key] = &record;
  }
  PinJudge judge(call, batch);
  for (const Record& record : records) {
    if (!record.choice) continue;
    const Choice& choice = *record.choice;
    if (choice.spec.empty()) GPUPROBE_TRY(admit_kernel_values(choice));
    if (choice.values.empty()) return invalid("a choice needs values");
    // Measurements and bans may come before their spec, or outlive its ranges.
    if (choice.kind != ChoiceKind::kPinned) continue;
    GPUPROBE_TRY(choice.spec.empty() ? judge.admit_for_kernel(choice)
                                     : judge.admit_for_spec(choice));
  }
  return {};
}

}  // namespace gpuprobe
