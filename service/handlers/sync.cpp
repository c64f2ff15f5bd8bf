#include <gpuprobe/types/sync.hpp>
#include <set>

#include "core/device/facts.hpp"
#include "io/json.hpp"
#include "service/admit.hpp"
#include "service/handler.hpp"

namespace gpuprobe {
namespace {

// "8.6" and "sm_86" are one.
std::string gpu_key(const std::string& name) {
  const std::optional<ComputeCapability> architecture = parse_compute_capability(name);
  return architecture ? to_text(*architecture) : model_key(name);
}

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

// An answer over gRPC's limit would be asked for again and again.
void cut_to_size(SyncResponse& response) {
  constexpr Bytes kLargestPage = 64 * kMiB;
  Bytes size = 0;
  for (std::size_t i = 0; i + 1 < response.records.size(); ++i) {
    size += std::ssize(to_json(response.records[i], JsonStyle::kBrief));
    if (size <= kLargestPage) continue;
    response.records.resize(i + 1);
    response.revision = response.records.back().revision;
  }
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
  response.records =
      GPUPROBE_TRY(call.store.find({.kinds = {RecordKind::kSpec, RecordKind::kChoice},
                                    .after_revision = response.revision,
                                    .before_revision = newest + 1,
                                    .with_deleted = true,
                                    .limit = kPage}));
  response.revision =
      std::ssize(response.records) == kPage ? response.records.back().revision : newest;
  std::erase_if(response.records, [&](const Record& record) {
    return record.choice && !wanted.contains(gpu_key(record.choice->gpu));
  });
  cut_to_size(response);
  return response;
}

}  // namespace

constinit const Method kSyncMethod = method<SyncRequest, synchronise>(Role::kReader);

}  // namespace gpuprobe
