#pragma once

#include <gpuprobe/types/database.hpp>

namespace gpuprobe {

// The fields of VerdictCounts, from the best to the worst.
enum class Grade { kOk, kWarned, kUnknown, kFails };

constexpr Grade grade_of(Verdict verdict, bool has_warning) {
  if (verdict == Verdict::kOk) return has_warning ? Grade::kWarned : Grade::kOk;
  return verdict == Verdict::kFails ? Grade::kFails : Grade::kUnknown;
}

constexpr void count_grade(VerdictCounts& counts, Grade grade) {
  constexpr Count VerdictCounts::*kCounters[] = {&VerdictCounts::ok, &VerdictCounts::warned,
                                                 &VerdictCounts::unknown, &VerdictCounts::fails};
  ++(counts.*kCounters[static_cast<int>(grade)]);
}

}  // namespace gpuprobe
