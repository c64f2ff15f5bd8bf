#include "cli/render/fit.hpp"

#include <algorithm>
#include <set>

#include "cli/render/table.hpp"
#include "core/spec/compiled.hpp"
#include "core/spec/trial.hpp"

namespace gpuprobe {
namespace {

std::string limits_of(const FitResult& result) {
  if (!result.basis) return "nothing fits";
  std::vector<std::string> limits;
  for (const auto& [name, limit] : result.limited_by) {
    limits.push_back(cat(name, ": ", limit.substr(0, limit.find('/'))));
  }
  return limits.empty() ? "-" : join(limits, ", ");
}

std::string table_of(const FitResponse& response) {
  std::set<std::string> names;
  bool any_stored = false;
  for (const FitResult& result : response.results) {
    any_stored |= result.basis.value_or(Basis::kModel) != Basis::kModel;
    for (const auto& [name, value] : result.values) names.insert(name);
    for (const auto& [name, limit] : result.limited_by) names.insert(name);
  }
  std::vector<std::string> header{"GPU", "MEMORY"};
  header.insert(header.end(), names.begin(), names.end());
  header.insert(header.end(), {"OPT-IN", "LIMITED BY"});
  if (any_stored) header.insert(header.end() - 1, "BASIS");
  Table table(std::move(header));
  for (const FitResult& result : response.results) {
    std::vector<std::string> row{
        result.gpu_count ? cat(*result.gpu_count, " x ", result.gpu) : result.gpu,
        result.global_memory ? size_text(*result.global_memory) : "?"};
    for (const std::string& name : names) {
      const auto value = result.values.find(name);
      row.push_back(value != result.values.end() ? cat(value->second) : result.basis ? "?" : "-");
    }
    row.push_back(result.opt_in ? cat(result.opt_in.value()) : "-");
    if (any_stored) row.emplace_back(result.basis ? name_of(result.basis.value()) : "-");
    row.push_back(limits_of(result));
    table.add(std::move(row));
  }
  return table.text();
}

// One line for each different remark, however many GPUs it holds for.
std::string remarks_of(const FitResponse& response) {
  std::map<std::string, std::vector<std::string_view>> gpus_by_remark;
  for (const FitResult& result : response.results) {
    const auto remark = [&](const std::string& text) {
      gpus_by_remark[text].push_back(result.gpu);
    };
    if (result.reason) remark(cat("nothing fits: ", *result.reason));
    for (const std::string& what : result.unchecked) remark(cat("unchecked: ", what));
    for (const auto& [name, limit] : result.limited_by) {
      if (limit != "unchecked" || !result.values.contains(name)) continue;
      remark(cat("more ", name, " may launch, but that rests on an unknown, such as the kernel's ",
                 "registers"));
    }
    if (response.results.size() > 1 || result.reason) continue;
    for (const Finding& finding : result.findings) {
      const auto stops = [&](const auto& limit) { return limit.second == finding.code; };
      remark(cat(std::ranges::any_of(result.limited_by, stops) ? "one step more is not safe: " : "",
                 summary_of(finding)));
    }
  }
  std::string text;
  for (const auto& [remark, gpus] : gpus_by_remark) {
    const std::string others = gpus.size() > 1 ? cat(" and ", gpus.size() - 1, " more") : "";
    const bool all = gpus.size() == response.results.size();
    text += printable(cat(all ? "" : cat(gpus[0], others, ": "), remark)) + '\n';
  }
  return text;
}

}  // namespace

std::string render_fit(const FitResponse& response) {
  std::string footer = remarks_of(response);
  if (response.results.size() > 1) {
    footer +=
        cat("common to all: ", response.common.empty() ? "none" : to_text(response.common), '\n');
  }
  return cat(table_of(response), footer.empty() ? "" : "\n", footer);
}

}  // namespace gpuprobe
