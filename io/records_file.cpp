#include "io/records_file.hpp"

#include "core/base/try.hpp"
#include "io/json.hpp"

namespace gpuprobe {

struct RecordsFile {
  Count gpuprobe_export = 0;
  std::vector<Record> records;
};
GPUPROBE_FIELDS(RecordsFile, gpuprobe_export, records)

namespace {

constexpr Count kFormat = 1;

// Calls `use(name, shape, body)` for each body that is set, and returns how many there are.
template <class Use>
Count for_each_body(const Record& record, Use use) {
  Count bodies = 0;
  for (const Field& field : kShape<Record>.fields) {
    if (field.shape->kind != Shape::kOptional) continue;
    field.shape->for_each(field.in(&record), [&](auto, const void* body) {
      ++bodies;
      use(field.name, *field.shape->element, body);
    });
  }
  return bodies;
}

}  // namespace

RecordsWriter::RecordsWriter()
    : text_(cat("{\"gpuprobe_export\": ", kFormat, ", \"records\": [")) {}

void RecordsWriter::add(const Record& record) {
  for_each_body(record, [&](std::string_view name, const Shape& shape, const void* body) {
    text_ += cat(text_.ends_with('[') ? "" : ",", "\n{\"", name, "\":");
    write_json(shape, body, JsonStyle::kBrief, text_);
    text_ += '}';
  });
}

std::string RecordsWriter::finish() && { return std::move(text_ += "\n]}\n"); }

std::string write_records(std::span<const Record> records) {
  RecordsWriter writer;
  for (const Record& record : records) writer.add(record);
  return std::move(writer).finish();
}

bool is_records_file(std::string_view text) {
  return text.find("\"gpuprobe_export\"") != std::string_view::npos;
}

Result<std::vector<Record>> read_records(std::string_view text) {
  RecordsFile file;
  // A million records.
  constexpr Bytes kMostMemory = 4 * kGiB;
  const Result<> read = read_json(text, kShape<RecordsFile>, &file, kMostMemory);
  if (file.gpuprobe_export > kFormat) {
    return invalid("a newer gpuprobe wrote it (format ", file.gpuprobe_export,
                   "): upgrade gpuprobe");
  }
  if (!read) return read.error();
  if (file.gpuprobe_export != kFormat) return invalid("gpuprobe export did not write it");
  for (const Record& record : file.records) {
    if (for_each_body(record, [](auto, const auto&, auto) {}) == 1) continue;
    return invalid("record ", &record - file.records.data() + 1, " needs exactly one body");
  }
  return std::move(file.records);
}

}  // namespace gpuprobe
