#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/check.hpp>
#include <unordered_set>

namespace gpuprobe {

// How a baseline and SARIF name a verdict of unknown, as if it were a finding.
constexpr std::string_view kUnknownCode = "unknown";

// The findings that a project has chosen to live with: --ignore and --baseline.
class Accepted {
 public:
  // A code, or a kind for all of its codes.
  Result<> ignore(std::string_view code);
  // The output of an earlier `check --json` or `check --sarif`.
  Result<> read_baseline(const std::string& path);

  // Removes the accepted findings and returns them. The verdict stays as it is.
  std::vector<Finding> remove_from(CheckResult& result) const;
  bool accepts_unknown(const CheckResult& result) const;

 private:
  std::vector<std::string> ignored_;
  std::unordered_set<std::string> baseline_;
};

}  // namespace gpuprobe
