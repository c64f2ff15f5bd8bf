#pragma once

#include <span>

#include "core/explain/diagnoses.hpp"

namespace gpuprobe {

// How far a symptom settles its diagnosis.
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

enum class PrintedBy {
  kGpuSoftware,
  // Other software uses these words too. They count only in a log that shows CUDA, and decide only
  // on a line that does.
  kAnySoftware,
};

// What the numbers after a symptom's phrase are. Where there are two, the second is the limit.
enum class Figures {
  kNone,
  kDynamicBytes,
  kStaticBytes,
  kParameterBytes,
  kThreads,
  kAllocation,
  // The oldest and the newest compute capability that the program was built for.
  kCapabilities,
};

// What a compiler, debugger or library prints about a failure, in its own words.
struct Symptom {
  const Diagnosis* diagnosis;
  Strength strength;
  PrintedBy printed_by;
  // Separated by "|".
  std::string_view phrases;
  // One of these must stand on the same line.
  std::string_view near;
  Figures figures = Figures::kNone;
  // If set, the phrases count only in a log that has the CUDA error of this number.
  int error = 0;
};

std::span<const Symptom> symptoms();

// A message that looks like a GPU's failure, and is harmless or about something else.
struct FalseAlarm {
  // Separated by "|".
  std::string_view phrases;
  std::string_view note;
};

std::span<const FalseAlarm> false_alarms();

}  // namespace gpuprobe
