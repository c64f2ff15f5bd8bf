#pragma once

#include <gpuprobe/types/records.hpp>

namespace gpuprobe {

struct SyncResponse {
  // The specs, the choices for the node's GPUs, and deletions of either.
  std::vector<Record> records;
  // Pass it as `after_revision` to go on.
  Count revision = 0;
  // Of the hub's database. When it changes, a node starts again.
  Count identity = 0;
  // The newest revision there. One below the node's means that a backup was restored.
  Count newest = 0;
  std::string store;
};
GPUPROBE_FIELDS(SyncResponse, records, revision, identity, newest, store)

// What a node daemon says of its machine.
struct NodeReport {
  // Random, and new each time that the daemon starts.
  std::string run;
  Count uptime_ms = 0;
  // As in Node.
  std::vector<std::string> gpus;
  std::optional<std::string> probe_error;
};
GPUPROBE_FIELDS(NodeReport, run, uptime_ms, gpus, probe_error)

// A node gives its changes to the hub, or waits for the hub's.
struct SyncRequest {
  using Response = SyncResponse;
  static constexpr std::string_view kMethod = "Sync";

  std::string node;
  std::string version;
  // With their keys, origins and times. Giving one again changes nothing.
  std::vector<Record> records;
  // Absent to receive nothing.
  std::optional<Count> after_revision;
  // The models and architectures that choices are wanted for.
  std::vector<std::string> gpus;
  // At most 60,000.
  Count wait_ms = 0;
  // Version 0.1.0 sends none.
  std::optional<NodeReport> report;
};
GPUPROBE_FIELDS(SyncRequest, node, version, records, after_revision, gpus, wait_ms, report)

}  // namespace gpuprobe
