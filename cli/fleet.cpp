#include "cli/fleet.hpp"

#include <algorithm>
#include <set>

#include "core/base/try.hpp"
#include "service/local_gpus.hpp"

namespace gpuprobe {

namespace {

std::string first_few(std::span<const std::string> names) {
  constexpr std::size_t kMostNamed = 5;
  return cat(join(names.first(std::min(names.size(), kMostNamed)), ", "),
             names.size() > kMostNamed ? ", ..." : "");
}

}  // namespace

NodeLabels::NodeLabels(std::span<const Node> nodes) {
  for (const Node& node : nodes) ++machines_[node.name];
}

bool NodeLabels::shares_name(const Node& node) const { return machines_.at(node.name) > 1; }

std::string NodeLabels::of(const Node& node) const {
  return shares_name(node) && !node.id.empty() ? cat(node.name, " (", node.id, ')') : node.name;
}

std::vector<std::string> fleet_warnings(std::span<const Node> nodes,
                                        std::span<const Profile> gpus) {
  const NodeLabels labels(nodes);
  std::vector<std::string> stale;
  std::vector<std::string> broken;
  std::set<std::string> shared;
  for (const Node& node : nodes) {
    if (node.stale) stale.push_back(labels.of(node));
    if (node.probe_error) broken.push_back(labels.of(node));
    if (labels.shares_name(node)) shared.insert(node.name);
  }
  std::vector<std::string> warnings;
  if (!broken.empty()) {
    warnings.push_back(cat(counted(std::ssize(broken), "broken node"),
                           ", where no GPU works now: ", first_few(broken)));
  }
  if (!stale.empty()) {
    warnings.push_back(cat(counted(std::ssize(stale), "stale node"),
                           ", whose GPUs may have changed: ", first_few(stale)));
  }
  if (!shared.empty()) {
    warnings.push_back(cat("several machines share a name, so set GPUPROBE_NODE on each: ",
                           first_few(std::vector(shared.begin(), shared.end()))));
  }
  std::map<std::string, std::set<std::string>> nodes_by_driver;
  for (const Profile& gpu : gpus) {
    if (gpu.node && gpu.driver_version) nodes_by_driver[*gpu.driver_version].insert(*gpu.node);
  }
  std::vector<std::string> drivers;
  for (const auto& [driver, names] : nodes_by_driver)
    drivers.push_back(cat(driver, " on ", counted(std::ssize(names), "node")));
  if (drivers.size() > 1) warnings.push_back(cat("mixed drivers: ", join(drivers, ", ")));
  return warnings;
}

Result<> warn_of_fleet(Session& session, std::span<const Profile> gpus) {
  const auto is_elsewhere = [here = node_name()](const Profile& gpu) {
    return gpu.node.value_or(here) != here;
  };
  if (std::none_of(gpus.begin(), gpus.end(), is_elsewhere)) return {};
  for (const std::string& warning :
       fleet_warnings(GPUPROBE_TRY(session.call(StatusRequest{})).nodes, gpus))
    session.tell(warning);
  return {};
}

}  // namespace gpuprobe
