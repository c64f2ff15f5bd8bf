#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/records.hpp>
#include <span>

#include "core/base/numbers.hpp"

// The file that `export` writes: one JSON object with a record on each line, so that it diffs well.
namespace gpuprobe {

constexpr Bytes kLargestRecordsFile = kGiB;

// Only the bodies are written: keys, owners and revisions belong to a store.
class RecordsWriter {
 public:
  RecordsWriter();
  void add(const Record& record);
  std::string finish() &&;

 private:
  std::string text_;
};

std::string write_records(std::span<const Record> records);

// Whether the text says that it is such a file.
bool is_records_file(std::string_view text);

// Each record has exactly one body.
Result<std::vector<Record>> read_records(std::string_view text);

}  // namespace gpuprobe
