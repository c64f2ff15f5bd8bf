#include "cli/fleet.hpp"

#include <algorithm>
#include <set>

#include "core/base/try.hpp"
#include "service/local_gpus.hpp"

namespace gpuprobe {

std::vector<std::string> fleet_warnings(std::span<const Node> nodes,
                                        std::span<const Profile> gpus) {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> warnings;
  std::vector<std::string> stale;
  for (const Node& node : nodes) {
    if (node.stale) stale.push_back(node.name);
  }
  if (!stale.empty()) {
    warnings.push_back(cat(counted(std::ssize(stale), "stale node"),
                           ", whose GPUs may have changed: ",
                           join(std::span(stale).first(std::min(stale.size(), kMostNamed)), ", "),
                           stale.size() > kMostNamed ? ", ..." : ""));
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
