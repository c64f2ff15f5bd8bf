#include "core/rules/report.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace gpuprobe {

std::string finding_text(const Finding& finding, std::string_view place) {
  std::string text =
      cat(name_of(finding.severity), '[', finding.code, "]: ", printable(finding.message), '\n');
  if (!place.empty()) text += cat("  --> ", printable(place), '\n');
  const std::size_t width =
      std::max(cat(finding.requested.value_or(0)).size(), cat(finding.limit.value_or(0)).size());
  const auto add_number = [&](std::string_view label, const std::optional<std::int64_t>& value) {
    if (!value) return;
    const std::string digits = cat(*value);
    text += cat(label, std::string(width - digits.size(), ' '), digits,
                finding.unit.empty() ? "" : " ", finding.unit, '\n');
  };
  add_number("  requested: ", finding.requested);
  add_number("      limit: ", finding.limit);
  if (!finding.why.empty()) text += cat("        why: ", printable(finding.why), '\n');
  if (!finding.fix.empty()) text += cat("        fix: ", printable(finding.fix), '\n');
  return text;
}

std::string launch_text(const Launch& launch) {
  std::vector<std::string> parts;
  if (launch.grid) parts.push_back(cat("grid ", to_text(*launch.grid)));
  if (launch.block) parts.push_back(cat("block ", to_text(*launch.block)));
  if (launch.dynamic_shared > 0)
    parts.push_back(cat(launch.dynamic_shared, " bytes of dynamic shared memory"));
  if (launch.opt_in) parts.push_back(cat("opt-in ", *launch.opt_in));
  if (launch.cluster) parts.push_back(cat("cluster ", to_text(*launch.cluster)));
  if (launch.non_portable_cluster) parts.emplace_back("non-portable clusters allowed");
  if (launch.cooperative) parts.emplace_back("cooperative");
  return join(parts, ", ");
}

}  // namespace gpuprobe
