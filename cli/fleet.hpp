#pragma once

#include <gpuprobe/types/records.hpp>
#include <map>
#include <span>

#include "cli/session.hpp"

namespace gpuprobe {

// Names nodes for people. A node's id is added where several machines have its name.
class NodeLabels {
 public:
  explicit NodeLabels(std::span<const Node> nodes);

  bool shares_name(const Node& node) const;
  std::string of(const Node& node) const;

 private:
  std::map<std::string, Count> machines_;
};

// What an operator should know before trusting an answer about these GPUs. There is a line each for
// broken nodes, stale nodes, shared names and mixed drivers.
std::vector<std::string> fleet_warnings(std::span<const Node> nodes, std::span<const Profile> gpus);

// Prints those warnings, if any of the GPUs is in another machine.
Result<> warn_of_fleet(Session& session, std::span<const Profile> gpus);

}  // namespace gpuprobe
