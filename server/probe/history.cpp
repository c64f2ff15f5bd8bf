#include "server/probe/history.hpp"

#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "server/log.hpp"
#include "service/store/keys.hpp"

namespace gpuprobe {
namespace {

std::string changes(const Profile& before, const Profile& after) {
  std::vector<std::string> found;
  const auto compare = [&](std::string_view name, const auto& old_text, const auto& new_text) {
    if (old_text == new_text) return;
    found.push_back(
        cat(name, ' ', old_text.value_or("unknown"), " -> ", new_text.value_or("unknown")));
  };
  compare("driver", before.driver_version, after.driver_version);
  for (const Fact& fact : facts())
    compare(fact.name, fact_text(before, fact), fact_text(after, fact));
  return found.empty() ? "its attributes" : join(found, ", ");
}

}  // namespace

Result<> record_history(Store& store, std::span<const Gpu> gpus, bool renew) {
  std::vector<Record> changed;
  for (const Gpu& gpu : gpus) {
    Record record{.device = *gpu};
    record.key = key_of(record);
    const std::vector<Record> newest = GPUPROBE_TRY(store.find({.kinds = {RecordKind::kDevice},
                                                                .subject = subject_of(record),
                                                                .newest_first = true,
                                                                .limit = 1}));
    const bool differs = newest.empty() || newest[0].key != record.key;
    if (differs) {
      log_info(
          "GPU ", gpu->index.value_or(0), " (", gpu->name, ", ", gpu->uuid.value_or("no UUID"),
          ") ",
          newest.empty() ? "is new" : cat("changed: ", changes(newest[0].device.value(), *gpu)));
    }
    if (differs || renew) changed.push_back(std::move(record));
  }
  if (changed.empty()) return {};
  // After a driver is rolled back, an old profile becomes the newest again.
  Stamp stamp = stamp_now("");
  stamp.renew = true;
  GPUPROBE_TRY(store.put(changed, stamp));
  return {};
}

}  // namespace gpuprobe
