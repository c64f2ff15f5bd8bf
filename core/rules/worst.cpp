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

// Of two findings with one code: whether `a` is the further past its limit.
bool further(const Finding& a, const Finding& b) {
  const auto excess = [](const Finding& finding) {
    return finding.requested.value_or(0) - finding.limit.value_or(0);
  };
  return excess(a) > excess(b);
}

}  // namespace

bool keep_worse(CheckResult& result, CheckResult other) {
  const bool swapped = rank(other) > rank(result);
  if (swapped) std::swap(result, other);
  for (Finding& finding : other.findings) {
    const auto same = std::find_if(result.findings.begin(), result.findings.end(),
                                   [&](const Finding& kept) { return kept.code == finding.code; });
    if (same == result.findings.end()) {
      result.findings.push_back(std::move(finding));
    } else if (std::pair(same->severity, further(finding, *same)) >
               std::pair(finding.severity, false)) {
      *same = std::move(finding);
    }
  }
  for (std::string& what : other.unchecked) {
    if (std::count(result.unchecked.begin(), result.unchecked.end(), what) == 0) {
      result.unchecked.push_back(std::move(what));
    }
  }
  // A launch that was repaired for one of them is not known to suit the other.
  result.fixed.reset();
  return swapped;
}

}  // namespace gpuprobe
