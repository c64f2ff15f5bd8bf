#pragma once

#include "core/base/shape.hpp"

namespace gpuprobe {

enum class JsonStyle {
  // One line, with null for what is unknown.
  kComplete,
  // As kComplete, indented.
  kIndented,
  // One line without nulls and empty lists: for stored bodies and files of one record a line.
  kBrief,
};

void write_json(const Shape& shape, const void* value, JsonStyle style, std::string& out);

// A misspelled field is an error, since ignoring it could pass a launch that would fail.
// Integers may be written as sizes ("48K"), and dimensions as one to three numbers.
Result<> read_json(std::string_view text, const Shape& shape, void* value,
                   Bytes most_memory = kLargestDecoded);

template <class T>
std::string to_json(const T& value, JsonStyle style = JsonStyle::kComplete) {
  std::string out;
  write_json(kShape<T>, &value, style, out);
  return out;
}

template <class T>
Result<T> from_json(std::string_view text) {
  T value{};
  const Result<> read = read_json(text, kShape<T>, &value);
  if (!read) return read.error();
  return value;
}

}  // namespace gpuprobe
