#pragma once

#include <gpuprobe/types/check.hpp>

namespace gpuprobe {

// Joins the results of two kernels that share a name, so that the better never hides the worse.
// Keeps the findings of both, and the rest from the worse. Returns whether that was `other`.
bool keep_worse(CheckResult& result, CheckResult other);

// Adds a finding, unless one with its code is as severe and as far past its limit.
void keep_worse(std::vector<Finding>& findings, Finding finding);

// 0 for ok, 1 for unknown, 2 for fails.
constexpr int badness(Verdict verdict) {
  return verdict == Verdict::kFails ? 2 : verdict == Verdict::kUnknown ? 1 : 0;
}

}  // namespace gpuprobe
