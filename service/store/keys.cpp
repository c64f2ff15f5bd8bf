#include "service/store/keys.hpp"

#include "core/base/hash.hpp"
#include "core/device/facts.hpp"
#include "io/json.hpp"
#include "service/local_gpus.hpp"
#include "service/store/store.hpp"

namespace gpuprobe {
namespace {

template <class T>
std::string digest(const T& value) {
  return hash_of(to_json(value, JsonStyle::kBrief));
}

// A GPU and size has one pin, and any number of measured and bad values.
std::string choice_digest(const Choice& choice) {
  return digest(Choice{.kernel = choice.kernel,
                       .spec = choice.spec,
                       .gpu = model_key(choice.gpu),
                       .size_class = choice.size_class,
                       .values = choice.kind == ChoiceKind::kPinned ? Values{} : choice.values,
                       .kind = choice.kind});
}

}  // namespace

Stamp stamp_now(std::string owner) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {std::move(owner), node_name(), now / std::chrono::milliseconds(1)};
}

RecordKind kind_of(const Record& record) {
  if (record.device) return RecordKind::kDevice;
  if (record.kernel) return RecordKind::kKernel;
  if (record.binary) return RecordKind::kBinary;
  if (record.spec) return RecordKind::kSpec;
  return record.choice ? RecordKind::kChoice : RecordKind::kLaunch;
}

std::string key_of(const Record& record) {
  if (record.device) return cat("device/", digest(*record.device));
  if (record.kernel) return cat("kernel/", record.kernel->id);
  if (record.binary) return cat("binary/", record.binary->id);
  if (record.spec) return cat("spec/", record.spec->name);
  if (record.choice) return cat("choice/", choice_digest(*record.choice));
  const SeenLaunch& seen = *record.launch;
  return cat("launch/", digest(SeenLaunch{seen.program, seen.gpu, seen.launch}));
}

std::string subject_of(const Record& record) {
  if (record.device) return record.device->uuid ? *record.device->uuid : digest(*record.device);
  if (record.kernel) return record.kernel->name;
  if (record.binary) return record.binary->name;
  if (record.spec) return record.spec->name;
  if (record.choice) return cat(record.choice->kernel, record.choice->spec);
  return record.launch->launch.kernel;
}

std::string title_of(const Record& record) {
  if (record.device) return lower(cat(record.device->name, '\n', record.device->node.value_or("")));
  if (const auto& kernel = record.kernel) {
    return lower(kernel->demangled.empty() ? kernel->name : kernel->demangled);
  }
  if (const auto& choice = record.choice) {
    return lower(cat(choice->kernel_name, choice->spec, '\n', choice->gpu));
  }
  return lower(cat(subject_of(record), record.launch ? '\n' + record.launch->program : ""));
}

}  // namespace gpuprobe
