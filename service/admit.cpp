#include "service/admit.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/device/facts.hpp"
#include "core/kernel/index.hpp"
#include "core/rules/check.hpp"
#include "core/spec/fit.hpp"
#include "core/suggest/choice_index.hpp"
#include "service/choice_gpus.hpp"
#include "service/limits.hpp"
#include "service/store/keys.hpp"
#include "service/value_states.hpp"

namespace gpuprobe {
namespace {

Result<> admit_choice(Choice& choice) {
  if (choice.kernel.empty() == choice.spec.empty()) {
    return invalid("a choice is for either a kernel or a spec");
  }
  if (choice.gpu.empty()) return invalid("a choice needs a GPU model or architecture");
  if (choice.size_class.value_or(0) < 0 || choice.size_class > 64) {
    return invalid("a size class is a bit width, from 0 to 64");
  }
  if (choice.values.empty()) return invalid("a choice needs values");
  infer_how(choice);
  choice.earlier_build.reset();
  if (!choice.spec.empty()) return {};
  constexpr std::array<std::string_view, 4> kNames{"block", "block_y", "block_z", "dynamic_shared"};
  for (const auto& [name, value] : choice.values) {
    if (std::find(kNames.begin(), kNames.end(), name) == kNames.end()) {
      return invalid("a kernel has no value named ", quoted(name), did_you_mean(name, kNames));
    }
    if (value < 0) return invalid_field(name, " is negative");
  }
  if (!choice.values.contains("block")) return invalid("a kernel's choice needs a block");
  return {};
}

// Fills in what the key depends on.
Result<> admit_body(Record& record) {
  if (count_bodies(record) != 1)
    return invalid("a record needs exactly one body, and this has ", count_bodies(record));
  record.deleted = false;
  // Fields that an older gpuprobe kept as unknown may be known here, and are then checked too.
  if (!record.unknown_fields.empty()) {
    Record reread;
    GPUPROBE_TRY(read_body(body_json(record), kind_of(record), reread));
    reread.key = record.key;
    reread.origin = record.origin;
    reread.updated_at = record.updated_at;
    reread.author = record.author;
    reread.written_at = record.written_at;
    record = std::move(reread);
  }
  // Far enough from the largest number that later versions can still count up from it.
  constexpr Count kLatestTime = Count{1} << 52;
  if (record.written_at < 0 || record.written_at > kLatestTime)
    return invalid("written_at is not a time in milliseconds since 1970");
  if (record.device) {
    GPUPROBE_TRY(admit_size(*record.device));
    record.device->free_memory.reset();
    fill_from_architecture(*record.device);
    return validate(*record.device);
  }
  if (record.kernel) {
    if (record.kernel->name.empty()) return invalid("a kernel needs a name");
    if (record.kernel->id.empty()) record.kernel->id = id_of_described(*record.kernel);
    return validate(*record.kernel);
  }
  if (record.binary && record.binary->id.empty()) return invalid("a binary needs an id");
  if (record.run && (record.run->program.empty() || record.run->gpu.empty()))
    return invalid("a run needs a program and a GPU");
  if (record.launch) return validate(record.launch->launch);
  return record.choice ? admit_choice(*record.choice) : Result<>{};
}

// Judges the choices of one Put by their specs and kernels, and looks each of those up once.
class ChoiceJudge {
 public:
  ChoiceJudge(const Call& call, std::span<const Record> batch) : call_(call), gpus_(call) {
    for (const Record& record : batch) {
      if (record.spec || record.kernel) batch_[record.key] = &record;
    }
  }

  Result<> admit(Choice& choice) {
    const Subject& subject = *GPUPROBE_TRY(subject_of(choice));
    if (subject.kernel) choice.kernel_name = short_name(*subject.kernel);
    if (subject.code && !choice.code) choice.code = subject.code;
    // Measurements and bans may come before their spec, or outlive its ranges.
    if (choice.kind != ChoiceKind::kPinned) return {};
    if (!choice.spec.empty() && !subject.spec) GPUPROBE_TRY(stored_spec(call_, choice.spec));
    // A short pin may name a large record.
    constexpr Bytes kMostJudged = 2 * kGiB;
    if ((judged_ += subject.size) > kMostJudged) {
      return too_large("the pins times their kernels and specs are over the limit of ",
                       size_text(kMostJudged), "; store fewer at once");
    }
    const Profile& gpu = *GPUPROBE_TRY(gpus_.find(choice));
    if (subject.spec) return admit_pin(*subject.spec, choice.values, gpu);
    // Where the kernel is not known yet, the rules still apply when the pin is served.
    return subject.kernel ? admit_kernel_pin(gpu, *subject.kernel, choice.values) : Result<>{};
  }

 private:
  struct Subject {
    std::optional<Kernel> kernel;
    std::optional<CompiledSpec> spec;
    std::optional<std::string> code;
    Bytes size = 0;
  };

  Result<const Subject*> subject_of(const Choice& choice) {
    const std::string key = choice.spec.empty() ? "kernel/" + choice.kernel : "spec/" + choice.spec;
    const auto [entry, is_new] = subjects_.try_emplace(key);
    Subject& subject = entry->second;
    if (!is_new) return &subject;
    const auto given = batch_.find(key);
    const std::optional<Record> record =
        given != batch_.end() ? *given->second : GPUPROBE_TRY(call_.find_key(key));
    if (!record) return &subject;
    subject = {.kernel = record->kernel, .size = footprint(*record)};
    if (!record->spec) return &subject;
    subject.spec = GPUPROBE_TRY(CompiledSpec::of(*record->spec));
    subject.code = code_of(*record->spec);
    return &subject;
  }

  const Call& call_;
  ChoiceGpus gpus_;
  std::map<std::string_view, const Record*> batch_;
  std::map<std::string, Subject> subjects_;
  Bytes judged_ = 0;
};

}  // namespace

Result<> admit_kernel_pin(const Profile& gpu, const Kernel& kernel, const Values& values) {
  const std::optional<Finding> error = error_in_launch(gpu, kernel, values);
  if (!error) return {};
  return invalid("the pin would fail on ", gpu.name, " with ", error->code, ": ", error->message,
                 "; ", error->fix);
}

Result<> admit_alone(Record& record) {
  GPUPROBE_TRY(admit_body(record));
  record.key = key_of(record);
  return {};
}

Result<> admit_specs(std::span<const Record> records) {
  constexpr Count kMostSpecSteps = 20 * CompiledSpec::kMostSteps;
  // Going to the next point costs about this much.
  constexpr Count kStepsOfAPoint = 8;
  Count steps = 0;
  for (const Record& record : records) {
    if (!record.spec) continue;
    const Result<CompiledSpec> spec = CompiledSpec::of(*record.spec);
    if (spec &&
        (steps += spec->combinations() * (spec->steps() + kStepsOfAPoint)) > kMostSpecSteps) {
      return too_large("together, the specs take more than the limit of ", kMostSpecSteps,
                       " steps; store fewer at once");
    }
  }
  for (const Record& record : records) {
    if (record.spec) GPUPROBE_TRY(at(quoted(record.key), admit(*record.spec)));
  }
  return {};
}

// Every error about one record starts with its key, which nodes of version 0.1.0 rely on.
Result<> admit_merged(std::span<Record> records) {
  for (Record& record : records) {
    if (record.deleted) {
      record = {.key = record.key,
                .origin = record.origin,
                .deleted = true,
                .updated_at = record.updated_at,
                .author = record.author};
      continue;
    }
    GPUPROBE_TRY(at(quoted(record.key), admit_body(record)));
    if (kind_in_key(record.key) != kind_of(record))
      return invalid(quoted(record.key), " is not the key of a ", name_of(kind_of(record)));
  }
  return admit_specs(records);
}

Result<> admit(const Call& call, std::span<Record> records) {
  for (Record& record : records) {
    // A record that was listed and then edited still has the author and time of the old version.
    record.written_at = 0;
    const Result<> admitted = admit_alone(record);
    GPUPROBE_TRY(records.size() == 1 ? admitted
                                     : at(cat("record ", &record - records.data() + 1), admitted));
  }
  GPUPROBE_TRY(admit_specs(records));
  ChoiceJudge judge(call, records);
  for (Record& record : records) {
    if (record.choice) GPUPROBE_TRY(judge.admit(*record.choice));
  }
  return {};
}

}  // namespace gpuprobe
