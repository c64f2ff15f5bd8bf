#include <gpuprobe/types/sync.hpp>
#include <set>

#include "service/admit.hpp"
#include "service/choice_gpus.hpp"
#include "service/handler.hpp"

namespace gpuprobe {
namespace {

Result<> receive(const Call& call, Replica& replica, const SyncRequest& request) {
  const bool may_publish = call.caller.role >= Role::kWriter && call.caller.owner.empty();
  if (!may_publish) {
    return request.records.empty() ? Result<>{}
                                   : denied("sending records needs the read-write credential");
  }
  if (!request.records.empty()) {
    std::vector<Record> records = request.records;
    GPUPROBE_TRY(admit_merged(records));
    GPUPROBE_TRY(replica.merge(records, std::nullopt));
  }
  return replica.note_node(
      {.name = request.node, .last_seen = stamp_now("").time, .version = request.version});
}

Result<SyncResponse> synchronise(const Call& call, const SyncRequest& request) {
  constexpr Count kPage = 1000;
  constexpr std::size_t kLongestName = 253;
  Replica* replica = call.store.replica();
  if (replica == nullptr) return invalid("this store cannot be a hub");
  if (request.node.empty() || request.node.size() > kLongestName ||
      request.version.size() > kLongestName) {
    return invalid("a node's name is 1 to ", kLongestName, " characters");
  }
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
