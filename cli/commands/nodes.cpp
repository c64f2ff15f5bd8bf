#include <chrono>
#include <set>

#include "cli/command.hpp"
#include "cli/fleet.hpp"
#include "cli/render/table.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {

struct NodeList {
  std::vector<Node> nodes;
  std::vector<std::string> warnings;
  std::string store;
};
GPUPROBE_FIELDS(NodeList, nodes, warnings, store)

namespace {

std::string node_table(std::span<const Node> nodes, std::span<const Profile> gpus) {
  std::map<std::string, std::map<std::string, Count>> models;
  std::map<std::string, std::string> drivers;
  for (const Profile& gpu : gpus) {
    if (!gpu.node) continue;
    ++models[*gpu.node][gpu.name];
    drivers[*gpu.node] = gpu.driver_version.value_or("?");
  }
  const Count now =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  Table table({"NODE", "GPUS", "DRIVER", "GPUPROBE", "LAST SEEN"});
  for (const Node& node : nodes) {
    std::vector<std::string> cards;
    for (const auto& [model, count] : models[node.name]) cards.push_back(cat(count, " x ", model));
    table.add({node.name, join(cards, ", "), drivers[node.name], node.version,
               node.stale ? cat(counted((now - node.last_seen) / 60'000, "minute"), " ago: stale")
                          : "just now"});
  }
  return table.text();
}

class NodesCommand : public Command {
 public:
  void declare(Options&) override {}

  Result<int> run(Session& session) override {
    StatusResponse status = GPUPROBE_TRY(session.call(StatusRequest{}));
    DevicesResponse fleet;
    if (!status.nodes.empty() && status.records["device"] > 0) {
      fleet = GPUPROBE_TRY(session.call(DevicesRequest{{{.name = "stored"}}}));
    }
    const NodeList list{status.nodes, fleet_warnings(status.nodes, fleet.devices), status.store};
    if (session.json) {
      session.print_json(list);
    } else if (list.nodes.empty()) {
      session.print(cat("No node has reported to ", printable(list.store),
                        ". GPUPROBE_ADDRESS names a hub.\n"));
    } else {
      session.print(node_table(list.nodes, fleet.devices));
      for (const std::string& warning : list.warnings) session.tell(warning);
    }
    return kExitClean;
  }
};

const bool kNodesRegistered = register_command<NodesCommand>(
    {"nodes", 18, "List the nodes of a hub, with stale ones and mixed drivers",
     "GPUPROBE_ADDRESS=hub.example:7447 GPUPROBE_TOKEN_FILE=token gpuprobe nodes"});

}  // namespace
}  // namespace gpuprobe
