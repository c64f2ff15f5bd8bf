#include "io/records_file.hpp"

#include "core/base/try.hpp"
#include "io/json_events.hpp"
#include "io/json_unknown.hpp"
#include "io/record_body.hpp"

namespace gpuprobe {
namespace {

constexpr Count kFormat = 2;
constexpr std::size_t kMostExportedRecords = 1'000'000;

// Finds the format's number and the text of each record.
struct ExportOutline : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ExportOutline> {
  static constexpr int kRecordDepth = 2;
  static constexpr int kDeepest = 64;

  explicit ExportOutline(std::string_view whole) : text(whole), in(whole.data(), whole.size()) {}

  bool Default() { return depth > kRecordDepth || (depth > 0 && key != "records"); }
  bool Key(const char* name, rapidjson::SizeType size, bool) {
    if (depth == 1) key.assign(name, size);
    has_records |= key == "records";
    return true;
  }
  bool String(const char* digits, rapidjson::SizeType size, bool) {
    if (depth == 1 && key == "gpuprobe_export") {
      if (const Result<Count> number = from_json<Count>({digits, size})) format = *number;
    }
    return Default();
  }
  bool RawNumber(const char* digits, rapidjson::SizeType size, bool) {
    return String(digits, size, false);
  }
  bool StartObject() {
    if (depth == 1 && key == "records") return false;
    if (depth == kRecordDepth) start = in.Tell() - 1;
    return ++depth < kDeepest;
  }
  bool EndObject(rapidjson::SizeType) {
    if (--depth == kRecordDepth && key == "records")
      records.push_back(text.substr(start, in.Tell() - start));
    return records.size() <= kMostExportedRecords;
  }
  bool StartArray() { return (depth == 1 || Default()) && ++depth < kDeepest; }
  bool EndArray(rapidjson::SizeType) { return --depth >= 0; }

  std::string_view text;
  rapidjson::MemoryStream in;
  int depth = 0;
  // The key of the file's own object that is being read.
  std::string key;
  std::size_t start = 0;
  Count format = 0;
  bool has_records = false;
  std::vector<std::string_view> records;
};

Result<Record> read_exported(std::string_view json) {
  Result<Record> strict = from_json<Record>(json);
  if (strict) return strict;
  SetAside aside = GPUPROBE_TRY(set_unknown_aside(json, kShape<Record>));
  Record record = GPUPROBE_TRY(from_json<Record>(aside.known));
  // An export lists its unknown fields, so one that is not listed was typed.
  if (count_bodies(record) != 1 || (aside.looks_misspelled && record.unknown_fields.empty()))
    return strict;
  const std::string body = cat('/', name_of(kind_of(record)), '/');
  for (auto& [pointer, value] : aside.fields) {
    if (pointer.starts_with(body))
      record.unknown_fields[pointer.substr(body.size() - 1)] = std::move(value);
  }
  return record;
}

}  // namespace

RecordsWriter::RecordsWriter(bool first_part) : has_records_(!first_part) {
  if (first_part) text_ = cat("{\"gpuprobe_export\": ", kFormat, ", \"records\": [");
}

void RecordsWriter::add(const Record& record) {
  text_ +=
      cat(has_records_ ? "," : "", "\n{\"", name_of(kind_of(record)), "\":", body_json(record));
  has_records_ = true;
  if (!record.author.empty()) text_ += cat(",\"author\":", to_json(record.author));
  if (record.written_at != 0) text_ += cat(",\"written_at\":", record.written_at);
  if (!record.unknown_fields.empty())
    text_ += cat(",\"unknown_fields\":", to_json(record.unknown_fields));
  text_ += '}';
}

std::string RecordsWriter::finish(bool last_part) && {
  return std::move(text_ += last_part ? "\n]}\n" : "");
}

std::string write_records(std::span<const Record> records) {
  RecordsWriter writer;
  for (const Record& record : records) writer.add(record);
  return std::move(writer).finish();
}

bool is_records_file(std::string_view text) {
  return text.find("\"gpuprobe_export\"") != std::string_view::npos;
}

Result<RecordsReader> RecordsReader::of(std::string_view text) {
  using namespace rapidjson;
  ExportOutline outline(text);
  const ParseResult parsed =
      rapidjson::Reader().Parse<kParseNumbersAsStringsFlag>(outline.in, outline);
  if (outline.format > kFormat) {
    return invalid("a newer gpuprobe wrote it (format ", outline.format, "): upgrade gpuprobe");
  }
  if (outline.records.size() > kMostExportedRecords)
    return too_large("it has more than the limit of ", kMostExportedRecords, " records");
  if (!parsed && parsed.Code() != kParseErrorTermination)
    return json_syntax_error(text, parsed.Offset(), parsed.Code());
  if (!parsed || outline.format == 0 || !outline.has_records) {
    return invalid(
        "gpuprobe export did not write it: expected \"gpuprobe_export\" with a number, "
        "and \"records\" with a list of objects");
  }
  // The parser takes a zero byte for the end.
  if (outline.in.Tell() != text.size())
    return json_syntax_error(text, outline.in.Tell(), kParseErrorDocumentRootNotSingular);
  RecordsReader reader;
  reader.records_ = std::move(outline.records);
  return reader;
}

Result<Record> RecordsReader::read(std::size_t index) const {
  Result<Record> record = read_exported(records_[index]);
  if (!record) return at(cat("record ", index + 1), std::move(record));
  if (count_bodies(*record) != 1) return invalid("record ", index + 1, " needs exactly one body");
  return record;
}

Result<std::vector<Record>> read_records(std::string_view text) {
  const RecordsReader reader = GPUPROBE_TRY(RecordsReader::of(text));
  std::vector<Record> records;
  for (std::size_t i = 0; i < reader.size(); ++i) records.push_back(GPUPROBE_TRY(reader.read(i)));
  return records;
}

}  // namespace gpuprobe
