#include "io/record_body.hpp"

#include <algorithm>
#include <charconv>

#include "core/base/try.hpp"
#include "io/json_unknown.hpp"

namespace gpuprobe {
namespace {

// Each kind of record is named after the field that holds its body.
const Field& body_field(RecordKind kind) {
  return *std::ranges::find(kShape<Record>.fields, name_of(kind), &Field::name);
}

}  // namespace

Count count_bodies(const Record& record) {
  return !!record.device + !!record.kernel + !!record.binary + !!record.spec + !!record.choice +
         !!record.launch + !!record.run;
}

RecordKind kind_of(const Record& record) {
  if (record.device) return RecordKind::kDevice;
  if (record.kernel) return RecordKind::kKernel;
  if (record.binary) return RecordKind::kBinary;
  if (record.spec) return RecordKind::kSpec;
  if (record.run) return RecordKind::kRun;
  return record.choice ? RecordKind::kChoice : RecordKind::kLaunch;
}

std::string body_json(const Record& record) {
  const Field& field = body_field(kind_of(record));
  std::string json;
  write_json(*field.shape, field.in(&record), JsonStyle::kBrief, json);
  return with_unknown(std::move(json), record.unknown_fields);
}

Result<> read_body(std::string_view json, RecordKind kind, Record& record) {
  const Field& field = body_field(kind);
  if (read_json(json, *field.shape, field.locate(&record))) return {};
  SetAside aside = GPUPROBE_TRY(set_unknown_aside(json, *field.shape));
  // The first attempt has left a part of the body behind.
  record.device.reset();
  record.kernel.reset();
  record.binary.reset();
  record.spec.reset();
  record.choice.reset();
  record.launch.reset();
  record.run.reset();
  record.unknown_fields = std::move(aside.fields);
  return read_json(aside.known, *field.shape, field.locate(&record));
}

std::optional<RecordKind> kind_in_key(std::string_view key) {
  RecordKind kind{};
  if (!kShape<RecordKind>.parse(key.substr(0, key.find('/')), &kind)) return std::nullopt;
  return kind;
}

void infer_how(Choice& choice) {
  if (choice.how) return;
  if (choice.kind == ChoiceKind::kPinned || !choice.note.starts_with("tuned as ")) {
    // Only another tuner's results gave a spec's ban the name of a kernel.
    const bool imported_ban =
        choice.kind == ChoiceKind::kBad && !choice.spec.empty() && !choice.kernel_name.empty();
    choice.how =
        choice.kind == ChoiceKind::kMeasured || imported_ban ? How::kImported : How::kManual;
    return;
  }
  choice.how = How::kTuned;
  // The note was "tuned as NAME in size class N: ...".
  constexpr std::string_view kSize = " in size class ";
  const std::string_view note = std::string_view(choice.note).substr(0, choice.note.find(": "));
  const std::size_t size = note.rfind(kSize);
  if (choice.kind != ChoiceKind::kBad || size == note.npos) return;
  std::from_chars(note.data() + size + kSize.size(), note.data() + note.size(),
                  choice.failed_size_class.emplace());
}

}  // namespace gpuprobe
