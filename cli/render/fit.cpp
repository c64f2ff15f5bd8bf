#include "cli/render/fit.hpp"

#include <set>

#include "cli/render/table.hpp"
#include "core/spec/compiled.hpp"
#include "core/spec/trial.hpp"

namespace gpuprobe {
namespace {

std::string origin_of(const FitResult& result) {
  if (!result.basis) return "nothing fits";
  if (result.basis != Basis::kModel) return name_of(*result.basis);
  std::vector<std::string> limits;
  for (const auto& [name, limit] : result.limited_by) {
    limits.push_back(cat(name, ": ", limit.substr(0, limit.find('/'))));
  }
  return join(limits, ", ");
}

std::string table_of(const FitResponse& response) {
  std::set<std::string> names;
  for (const FitResult& result : response.results) {
    for (const auto& [name, value] : result.values) names.insert(name);
    for (const auto& [name, limit] : result.limited_by) names.insert(name);
  }
  std::vector<std::string> header{"GPU", "MEMORY"};
  header.insert(header.end(), names.begin(), names.end());
  header.insert(header.end(), {"OPT-IN", "LIMITED BY"});
  Table table(std::move(header));
  for (const FitResult& result : response.results) {
    std::vector<std::string> row{result.gpu,
                                 result.global_memory ? size_text(*result.global_memory) : "?"};
    for (const std::string& name : names) {
      const auto value = result.values.find(name);
      row.push_back(value != result.values.end() ? cat(value->second) : result.basis ? "?" : "-");
    }
    row.push_back(result.opt_in ? cat(*result.opt_in) : "-");
    row.push_back(origin_of(result));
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
    if (response.results.size() > 1 || result.reason) continue;
    for (const Finding& finding : result.findings) remark(summary_of(finding));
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
