#pragma once

#include <array>
#include <span>

#include "core/explain/diagnoses.hpp"

namespace gpuprobe {

// How far a symptom settles its diagnosis.
enum class Strength {
  // Makes a kind likelier, if the log's error can be of that kind.
  kHint,
  // Wording with many causes. It counts only in a log that has nothing better, and then only the
  // first such row of the table does.
  kLastResort,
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
  // The programs in whose code or manual some of the phrases were found.
  std::string_view source;
  // Separated by "|".
  std::string_view phrases;
  // One of these must stand on the same line.
  std::string_view near;
  Figures figures = Figures::kNone;
  // If set, the phrases count only in a log that has the CUDA error of this number.
  int error = 0;
  // Less likely causes of the same words, followed by nulls.
  std::array<const Diagnosis*, 3> others{};
};

// kernel_symptoms.cpp
// Of a launch, an allocation or a running kernel.
std::span<const Symptom> kernel_symptoms();
// setup_symptoms.cpp
// Of a card, build, driver and machine that do not suit each other.
std::span<const Symptom> setup_symptoms();
// vague_symptoms.cpp
// Those of Strength::kLastResort, the most particular first.
std::span<const Symptom> vague_symptoms();
// All three tables.
std::span<const Symptom> symptoms();

// A message that looks like a GPU's failure, and is harmless or about something else.
struct FalseAlarm {
  // Separated by "|".
  std::string_view phrases;
  std::string_view note;
};

std::span<const FalseAlarm> false_alarms();

// What the tables are written with.
namespace symptom_table {

using namespace diagnosis;
using enum Strength;
using enum Figures;

constexpr PrintedBy kGpu = PrintedBy::kGpuSoftware;
constexpr PrintedBy kAny = PrintedBy::kAnySoftware;

// The phrases name the code that raised the error, and so tell which of its causes this is.
constexpr Symptom raised_by(std::string_view source, std::string_view phrases, int error,
                            const Diagnosis* diagnosis) {
  return {diagnosis, kPoints, kGpu, source, phrases, "", kNone, error};
}

// Words with several causes, likeliest first.
constexpr Symptom one_of(std::array<const Diagnosis*, 4> causes, Strength strength, PrintedBy by,
                         std::string_view source, std::string_view phrases,
                         std::string_view near = "") {
  return {
      causes[0], strength, by, source, phrases, near, kNone, 0, {causes[1], causes[2], causes[3]}};
}

}  // namespace symptom_table

}  // namespace gpuprobe
