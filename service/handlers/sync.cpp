#include <algorithm>
#include <gpuprobe/types/sync.hpp>
#include <set>

#include "service/admit.hpp"
#include "service/choice_gpus.hpp"
#include "service/fleet_records.hpp"
#include "service/handler.hpp"
#include "service/store/keys.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kLongestNodeName = 253;

Result<> admit_report(const NodeReport& report) {
  constexpr std::size_t kMostGpusOfANode = 1000;
  constexpr std::size_t kLongestWord = 64;
  const auto is_word = [](const std::string& text) {
    return !text.empty() && text.size() <= kLongestWord && text == printable(text) &&
           text.find('\n') == text.npos;
  };
  if (report.gpus.size() > kMostGpusOfANode)
    return too_large("a node reports at most ", kMostGpusOfANode, " GPUs");
  if (!is_word(report.run) || !std::ranges::all_of(report.gpus, is_word))
    return invalid("a report's run and UUIDs are 1 to ", kLongestWord, " printable characters");
  return report.uptime_ms >= 0 ? Result<>{} : invalid("uptime_ms is negative");
}

// Nodes of version 0.1.0 also send the GPUs that were imported there. Removing such a GPU on a node
// must not remove the copy that came from elsewhere.
Result<std::vector<Record>> records_for_the_fleet(const Call& call, const SyncRequest& request) {
  std::vector<Record> records;
  for (const Record& record : request.records) {
    if (stays_on_node(record, request.node)) continue;
    if (record.deleted && kind_in_key(record.key) == RecordKind::kDevice) {
      const std::optional<Record> stored = GPUPROBE_TRY(call.find_key(record.key));
      if (stored && stored->origin != record.origin) continue;
    }
    records.push_back(record);
  }
  return records;
}

Result<> note_node(Replica& replica, const SyncRequest& request) {
  constexpr std::size_t kLongestError = 1000;
  Node node{.name = request.node, .last_seen = stamp_now("").time, .version = request.version};
  if (!request.report) return replica.note_node(node, {});
  const NodeReport& report = *request.report;
  node.gpus = report.gpus;
  if (report.probe_error) {
    std::string_view error = *report.probe_error;
    // It is cut at a space, since PostgreSQL refuses half a character.
    if (error.size() > kLongestError) error = error.substr(0, error.rfind(' ', kLongestError) + 1);
    node.probe_error = error.empty() ? "its probe failed" : printable(trim(error));
  }
  return replica.note_node(node, {report.run, node.last_seen - report.uptime_ms});
}

Result<> receive(const Call& call, Replica& replica, const SyncRequest& request) {
  const bool may_publish = call.caller.role >= Role::kWriter && call.caller.owner.empty();
  if (!may_publish) {
    return request.records.empty() ? Result<>{}
                                   : denied("sending records needs the read-write credential");
  }
  std::vector<Record> records = GPUPROBE_TRY(records_for_the_fleet(call, request));
  if (!records.empty()) {
    GPUPROBE_TRY(admit_merged(records));
    GPUPROBE_TRY(replica.merge(records, std::nullopt));
  }
  return note_node(replica, request);
}

Result<SyncResponse> synchronise(const Call& call, const SyncRequest& request) {
  constexpr Count kPage = 1000;
  Replica* replica = call.store.replica();
  if (replica == nullptr) return invalid("this store cannot be a hub");
  if (request.node.empty() || request.node.size() > kLongestNodeName ||
      request.version.size() > kLongestNodeName) {
    return invalid("a node's name is 1 to ", kLongestNodeName, " characters");
  }
  if (request.report) GPUPROBE_TRY(admit_report(*request.report));
  const Deadline deadline = GPUPROBE_TRY(deadline_after(request.wait_ms));
  GPUPROBE_TRY(receive(call, *replica, request));
  SyncResponse response{.revision = request.after_revision.value_or(0)};
  if (!request.after_revision) {
    response.identity = GPUPROBE_TRY(replica->identity());
    response.newest = GPUPROBE_TRY(call.store.revision());
    return response;
  }
  std::set<std::string> wanted;
  for (const std::string& gpu : request.gpus) wanted.insert(gpu_key(gpu));
  const Count newest = GPUPROBE_TRY(replica->wait_for_parameters(response.revision, deadline));
  if (newest <= response.revision) return response;
  Changes changes = GPUPROBE_TRY(
      call.store.changes({.kinds = {RecordKind::kSpec, RecordKind::kChoice}, .limit = kPage},
                         response.revision, newest));
  response.records = std::move(changes.records);
  response.revision = changes.revision;
  std::erase_if(response.records, [&](const Record& record) {
    return record.choice && !wanted.contains(gpu_key(record.choice->gpu));
  });
  return response;
}

}  // namespace

constinit const Method kSyncMethod = method<SyncRequest, synchronise>(Role::kReader);

}  // namespace gpuprobe
