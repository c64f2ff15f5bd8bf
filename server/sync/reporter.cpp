#include "server/sync/reporter.hpp"

#include "core/base/try.hpp"
#include "service/fleet_records.hpp"

namespace gpuprobe {
namespace {

// The profiles of one probe are stored together. Earlier ones may have come with a cloned image.
Result<std::vector<std::string>> last_stored_gpus(Store& store) {
  std::vector<std::string> uuids;
  std::optional<Count> newest;
  const std::string node = node_name();
  for (const Record& record : GPUPROBE_TRY(store.find(
           {.kinds = {RecordKind::kDevice}, .without_history = true, .newest_first = true}))) {
    const Profile& gpu = record.device.value();
    if (stays_on_node(record, node) || !gpu.uuid) continue;
    if (!newest) newest = record.updated_at;
    if (record.updated_at == newest) uuids.insert(uuids.begin(), *gpu.uuid);
  }
  return uuids;
}

}  // namespace

Result<NodeReport> NodeReporter::report() {
  const auto probed = local_.latest();
  const std::lock_guard lock(mutex_);
  if (!probed->error) {
    std::vector<std::string>& uuids = gpus_.emplace();
    for (const Gpu& gpu : probed->gpus) {
      if (gpu->uuid) uuids.push_back(gpu->uuid.value());
    }
  }
  if (!gpus_) gpus_ = GPUPROBE_TRY(last_stored_gpus(store_));
  return NodeReport{.run = run_,
                    .uptime_ms = (Deadline::clock::now() - started_) / std::chrono::milliseconds(1),
                    .gpus = gpus_.value(),
                    .probe_error = probed->error};
}

}  // namespace gpuprobe
