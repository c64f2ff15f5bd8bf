#pragma once

#include <memory>
#include <span>

#include "cli/findings/located.hpp"

namespace gpuprobe {

// Collects findings, and writes them as SARIF 2.1.0 that GitHub's code scanning accepts.
class SarifLog {
 public:
  // GitHub refuses a run with more. Notes are left out first, and errors last.
  static constexpr Count kMostResults = 25'000;

  SarifLog();
  ~SarifLog();

  // Findings that differ only in their GPU become one result.
  void add(const LocatedFinding& located);
  // How many findings did not fit.
  Count left_out() const;
  // `errors` are the reasons why the run was not complete.
  std::string text(std::span<const std::string> errors) const;

 private:
  struct Results;
  std::unique_ptr<Results> results_;
};

}  // namespace gpuprobe
