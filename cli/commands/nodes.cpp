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

// A node of version 0.1.0 does not list its GPUs, so they are the others that have its name.
std::vector<std::vector<const Profile*>> gpus_of_each(std::span<const Node> nodes,
                                                      std::span<const Profile> gpus) {
  std::map<std::string_view, std::size_t> by_uuid;
  std::map<std::string_view, std::size_t> by_name;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& uuid : nodes[i].gpus) by_uuid[uuid] = i;
    if (nodes[i].gpus.empty() && !nodes[i].probe_error) by_name[nodes[i].name] = i;
  }
  std::vector<std::vector<const Profile*>> found(nodes.size());
  for (const Profile& gpu : gpus) {
    if (const auto listed = by_uuid.find(gpu.uuid.value_or("")); listed != by_uuid.end()) {
      found[listed->second].push_back(&gpu);
    } else if (const auto named = by_name.find(gpu.node.value_or("")); named != by_name.end()) {
      found[named->second].push_back(&gpu);
    }
  }
  return found;
}

std::string node_table(std::span<const Node> nodes, std::span<const Profile> gpus) {
  const NodeLabels labels(nodes);
  const auto gpus_of = gpus_of_each(nodes, gpus);
  const Count now =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  Table table({"NODE", "GPUS", "DRIVER", "GPUPROBE", "LAST SEEN"});
  std::string errors;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    std::map<std::string, Count> models;
    std::string driver;
    for (const Profile* gpu : gpus_of[i]) {
      ++models[gpu->name];
      driver = gpu->driver_version.value_or("?");
    }
    std::vector<std::string> cards;
    for (const auto& [model, count] : models) cards.push_back(cat(count, " x ", model));
    table.add({labels.of(node), join(cards, ", "), node.probe_error ? "broken" : driver,
               node.version,
               node.stale ? cat(counted((now - node.last_seen) / 60'000, "minute"), " ago: stale")
                          : "just now"});
    if (node.probe_error) errors += printable(cat(labels.of(node), ": ", *node.probe_error)) + '\n';
  }
  return cat(table.text(), errors.empty() ? "" : "\n", errors);
}

// The keys of the stale nodes with this name or id and of their profiles, or of one GPU's profiles.
// Older profiles go too, since the next would take the newest one's place.
Result<std::vector<std::string>> keys_to_retire(const std::string& name,
                                                std::span<const Node> nodes,
                                                std::span<const Record> profiles) {
  std::vector<std::string> keys;
  std::vector<std::string_view> names;
  std::set<std::string> uuids{name};
  bool is_reporting = false;
  for (const Node& node : nodes) {
    names.push_back(node.name);
    if (node.name != name && node.id != name) continue;
    is_reporting |= !node.stale;
    if (!node.stale) continue;
    keys.push_back(cat(kNodeKeyPrefix, node.id.empty() ? node.name : node.id));
    uuids.insert(node.gpus.begin(), node.gpus.end());
  }
  if (is_reporting && keys.empty()) {
    return invalid(
        quoted(name),
        " reported less than two minutes ago: stop its daemon, and wait until it is stale");
  }
  for (const Record& record : profiles) {
    const Profile& gpu = record.device.value();
    if ((gpu.node == name && !is_reporting) || (gpu.uuid && uuids.contains(*gpu.uuid)))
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
                  "First forget the stale node with this name or id and its GPUs, or the GPU with "
                  "this UUID. Repeats");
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
    {"nodes", 18, "List the nodes of a hub, with broken ones, stale ones and mixed drivers",
     "GPUPROBE_ADDRESS=hub.example:7447 GPUPROBE_TOKEN_FILE=token gpuprobe nodes\n"
     "gpuprobe nodes --retire node-17"});

}  // namespace
}  // namespace gpuprobe
