#pragma once

#include "core/spec/compiled.hpp"

// Writes pins, bans and tuned values as the tables of an emitted header.
namespace gpuprobe {

// The pinned and tuned values that a header keeps for each kind of GPU. It keeps every ban.
constexpr std::size_t kMostEmittedChoices = 64;

// The initializers of the header's `Stored` entries, and of the rows that they refer to.
struct StoredTables {
  std::string gpus;
  std::string rows;
  // Whether the header must read the device's name.
  bool names_models = false;
};
StoredTables stored_tables(const CompiledSpec& spec, std::span<const Choice> choices);

// A number and a text as C++ source.
std::string literal(std::int64_t value);
std::string text_literal(std::string_view text);

}  // namespace gpuprobe
