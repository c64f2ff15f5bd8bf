#include "cli/check/gpu_result.hpp"

#include "core/rules/worst.hpp"

namespace gpuprobe {

std::string_view GpuResult::file_of(const Finding& finding) const {
  for (const auto& [seen, seen_in] : by_module) {
    if (seen_in != nullptr && seen.code == finding.code && seen.why == finding.why &&
        seen.requested == finding.requested && seen.limit == finding.limit) {
      return seen_in->file;
    }
  }
  return origin != nullptr ? origin->file : std::string_view{};
}

void GpuResult::accept(const Accepted& known, const CheckItem& item, std::string_view path) {
  if (known.empty()) return;
  std::vector<std::pair<Finding, const Origin*>> kept;
  std::vector<Finding> shown;
  for_each_finding([&](const Finding& finding, const Origin* found_in) {
    if (known.contains(locate(finding, item, result, found_in, path)))
      return accepted.push_back(finding);
    by_module.empty() ? shown.push_back(finding) : keep_worse(shown, finding);
    if (!by_module.empty()) kept.emplace_back(finding, found_in);
  });
  result.findings = std::move(shown);
  by_module = std::move(kept);
}

LocatedFinding locate(const Finding& finding, const CheckItem& item, const CheckResult& result,
                      const Origin* origin, std::string_view path) {
  LocatedFinding located{finding, result.kernel, result.gpu, item.launches_file, item.line};
  if (origin == nullptr) return located;
  if (item.line == 0) located.file = origin->parts.front();
  located.binary = binary_name(path, origin->file);
  return located;
}

}  // namespace gpuprobe
