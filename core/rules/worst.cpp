#include "core/rules/worst.hpp"

#include <algorithm>
#include <tuple>

#include "core/base/numbers.hpp"

namespace gpuprobe {
namespace {

auto rank(const CheckResult& result) {
  return std::tuple(badness(result.verdict), -result.blocks_per_sm.value_or(kUnbounded),
                    result.findings.size());
}

bool is_further_past_limit(const Finding& a, const Finding& b) {
  const auto excess = [](const Finding& finding) {
    return finding.requested.value_or(0) - finding.limit.value_or(0);
  };
  return excess(a) > excess(b);
}

}  // namespace

void keep_worse(std::vector<Finding>& findings, Finding finding) {
  const auto same = std::ranges::find(findings, finding.code, &Finding::code);
  if (same == findings.end()) return findings.push_back(std::move(finding));
  const bool worse = finding.severity == same->severity ? is_further_past_limit(finding, *same)
                                                        : finding.severity < same->severity;
  if (worse) *same = std::move(finding);
}

bool keep_worse(CheckResult& result, CheckResult other) {
  const bool swapped = rank(other) > rank(result);
  if (swapped) std::swap(result, other);
  for (Finding& finding : other.findings) keep_worse(result.findings, std::move(finding));
  for (std::string& what : other.unchecked) {
    if (std::count(result.unchecked.begin(), result.unchecked.end(), what) == 0) {
      result.unchecked.push_back(std::move(what));
    }
  }
  return swapped;
}

}  // namespace gpuprobe
