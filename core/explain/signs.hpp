#pragma once

#include <span>

#include "core/explain/theories.hpp"

namespace gpuprobe {

enum class Strength {
  // Makes a kind likelier, if the log's error can be of that kind.
  kHint,
  // General wording, which anything more particular outweighs.
  kSuggests,
  // Points to a kind, without settling it.
  kPoints,
  // A program found out why, and says so.
  kDecides,
  // A debugger or the kernel itself says why it faulted, which also accounts for the CUDA error.
  kExplainsFault,
};

// What the two numbers after a sign's phrase are: this much, against that limit.
enum class Measure { kNone, kDynamicBytes, kStaticBytes, kParameterBytes, kAllocation, kThreads };

// What compilers, debuggers and libraries print in their own words.
struct Sign {
  const Theory* theory;
  Strength strength;
  // Separated by "|".
  std::string_view phrases;
  // One of these must stand on the same line.
  std::string_view near;
  Measure measure = Measure::kNone;
};

std::span<const Sign> signs();

}  // namespace gpuprobe
