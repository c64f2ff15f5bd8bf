#pragma once

#include "io/json.hpp"

// For JSON that another version of gpuprobe wrote, whose extra fields must be kept.
namespace gpuprobe {

// JSON texts by JSON pointer, as in {"/launch/priority": "3"}.
using UnknownFields = std::map<std::string, std::string>;

struct SetAside {
  UnknownFields fields;
  // One of them is spelled much like a field that the shape has.
  bool looks_misspelled = false;
  // What is left, for read_json.
  std::string known;
};

// Takes the fields that the shape lacks out of the JSON, at any depth.
Result<SetAside> set_unknown_aside(std::string_view json, const Shape& shape);

// Puts them back. One whose object has gone, or whose name is now taken, is left out.
std::string with_unknown(std::string json, const UnknownFields& fields);

}  // namespace gpuprobe
