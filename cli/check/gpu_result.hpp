#pragma once

#include "cli/check/input.hpp"
#include "cli/findings/accepted.hpp"

namespace gpuprobe {

// The result for one item on one GPU, with the files that it came from.
struct GpuResult {
  CheckResult result;
  // Of the module that decided the verdict. Null if the kernel came from no file.
  const Origin* origin = nullptr;
  // Where the kernel is in several modules: the findings of each. `result` has the worst of a code.
  std::vector<std::pair<Finding, const Origin*>> by_module;
  // What --ignore or --baseline took out of the result.
  std::vector<Finding> accepted;

  // Calls use(finding, origin) for every module's findings.
  template <class Use>
  void for_each_finding(Use use) const {
    for (const auto& [finding, found_in] : by_module) use(finding, found_in);
    if (!by_module.empty()) return;
    for (const Finding& finding : result.findings) use(finding, origin);
  }
  // The file that one of `result`'s findings is in, or nothing.
  std::string_view file_of(const Finding& finding) const;

  // Moves findings to `accepted`. The verdict stays as it is. `path` is what was checked.
  void accept(const Accepted& known, const CheckItem& item, std::string_view path);
};

LocatedFinding locate(const Finding& finding, const CheckItem& item, const CheckResult& result,
                      const Origin* origin, std::string_view path);

}  // namespace gpuprobe
