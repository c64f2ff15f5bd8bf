#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/records.hpp>
#include <span>

#include "core/base/numbers.hpp"

// The file that `export` writes: one JSON object with a record on each line, so that it diffs well.
namespace gpuprobe {

constexpr Bytes kLargestRecordsFile = kGiB;

// Writes each record's body, author and time. Keys, owners and revisions belong to a store.
class RecordsWriter {
 public:
  // A later part continues a file that already has a record.
  explicit RecordsWriter(bool first_part = true);
  void add(const Record& record);
  std::string finish(bool last_part = true) &&;

 private:
  std::string text_;
  bool has_records_;
};

std::string write_records(std::span<const Record> records);

// Whether the text says that it is such a file.
bool is_records_file(std::string_view text);

// Reads one record at a time, since a record in memory is ten times the size of its text.
// The text must outlive it.
class RecordsReader {
 public:
  static Result<RecordsReader> of(std::string_view text);

  std::size_t size() const { return records_.size(); }
  // It has exactly one body. A field that looks misspelled is an error, and other unknown ones are
  // kept.
  Result<Record> read(std::size_t index) const;

 private:
  std::vector<std::string_view> records_;
};

Result<std::vector<Record>> read_records(std::string_view text);

}  // namespace gpuprobe
