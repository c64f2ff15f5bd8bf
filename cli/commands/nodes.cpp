#include <chrono>
#include <set>

#include "cli/command.hpp"
#include "cli/fleet.hpp"
#include "cli/records.hpp"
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

// The keys of a node and its profiles, or of one GPU's profiles. Older profiles go too, since the
// next would take the newest one's place.
Result<std::vector<std::string>> keys_to_retire(const std::string& name,
                                                std::span<const Node> nodes,
                                                std::span<const Record> profiles) {
  std::vector<std::string> keys;
  std::vector<std::string_view> names;
  for (const Node& node : nodes) {
    names.push_back(node.name);
    if (node.name != name) continue;
    if (!node.stale) {
      return invalid(
          quoted(name),
          " reported less than two minutes ago: stop its daemon, and wait until it is stale");
    }
    keys.push_back(cat(kNodeKeyPrefix, name));
  }
  for (const Record& record : profiles) {
    if (record.device.value().node == name || record.device.value().uuid == name)
      keys.push_back(record.key);
  }
  if (!keys.empty()) return keys;
  return not_found("no node or GPU is named ", quoted(name), did_you_mean(name, names));
}

Result<> retire(Session& session, std::span<const std::string> names) {
  const StatusResponse status = GPUPROBE_TRY(session.call(StatusRequest{}));
  const ListResponse profiles = GPUPROBE_TRY(list_all(session, {RecordKind::kDevice}));
  DeleteRequest request;
  for (const std::string& name : names) {
    for (std::string& key : GPUPROBE_TRY(keys_to_retire(name, status.nodes, profiles.records)))
      request.keys.push_back(std::move(key));
  }
  const DeleteResponse done = GPUPROBE_TRY(session.call(request));
  session.tell(cat("deleted ", counted(done.deleted, "profile"), " from ", done.store));
  return {};
}

class NodesCommand : public Command {
 public:
  void declare(Options& options) override {
    options.texts("--retire", "NAME", retired_,
                  "First forget this stale node and its GPUs, or the GPU with this UUID. Repeats");
  }

  Result<int> run(Session& session) override {
    if (!retired_.empty()) GPUPROBE_TRY(retire(session, retired_));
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

 private:
  std::vector<std::string> retired_;
};

const bool kNodesRegistered = register_command<NodesCommand>(
    {"nodes", 18, "List the nodes of a hub, with stale ones and mixed drivers",
     "GPUPROBE_ADDRESS=hub.example:7447 GPUPROBE_TOKEN_FILE=token gpuprobe nodes\n"
     "gpuprobe nodes --retire node-17"});

}  // namespace
}  // namespace gpuprobe
