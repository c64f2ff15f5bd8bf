#pragma once

#include <gpuprobe/types/records.hpp>
#include <span>

#include "cli/session.hpp"

namespace gpuprobe {

// What an operator should know before trusting an answer about these GPUs: stale nodes and mixed
// drivers, a line for each.
std::vector<std::string> fleet_warnings(std::span<const Node> nodes, std::span<const Profile> gpus);

// Prints those warnings, if any of the GPUs is in another machine.
Result<> warn_of_fleet(Session& session, std::span<const Profile> gpus);

}  // namespace gpuprobe
