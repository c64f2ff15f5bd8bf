#include "cli/command.hpp"

#include <algorithm>

namespace gpuprobe {
namespace {

std::vector<CommandInfo>& registry() {
  static std::vector<CommandInfo> all;
  return all;
}

}  // namespace

std::span<const CommandInfo> commands() { return registry(); }

bool add_command(const CommandInfo& info) {
  std::vector<CommandInfo>& all = registry();
  all.insert(std::find_if(all.begin(), all.end(),
                          [&](const CommandInfo& other) { return other.order > info.order; }),
             info);
  return true;
}

}  // namespace gpuprobe
