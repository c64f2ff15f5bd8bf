#include "service/write.hpp"

#include <algorithm>
#include <set>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "service/stored_kernels.hpp"

namespace gpuprobe {
namespace {

bool depends_on_stored(const Record& record) {
  return (record.launch && record.launch->run) ||
         (record.choice && record.choice->kind == ChoiceKind::kBad &&
          record.choice->how != How::kManual);
}

Result<> put_some(Transaction& store, const std::string& owner, std::span<const Record> records) {
  if (std::ranges::none_of(records, depends_on_stored)) return store.put(records);
  auto stored = GPUPROBE_TRY(stored_versions(store, owner, records));
  std::vector<Record> taken;
  for (const Record& record : records) {
    const std::optional<Record>& own = stored[record.key].own;
    if (own && would_weaken(record, *own)) continue;
    const bool seen_before = own && own->launch && record.launch && record.launch->run;
    // The same run again is a repeated call.
    if (seen_before && own->launch.value().run == record.launch.value().run) continue;
    taken.push_back(record);
    if (seen_before)
      taken.back().launch.value().count =
          saturating_add(record.launch.value().count, own->launch.value().count);
  }
  return store.put(taken);
}

}  // namespace

bool would_weaken(const Record& incoming, const Record& stored) {
  return incoming.choice && stored.choice && stored.choice->kind == ChoiceKind::kBad &&
         stored.choice->how == How::kManual && incoming.choice->how != How::kManual;
}

Result<std::map<std::string, StoredVersions>> stored_versions(Transaction& store,
                                                              const std::string& owner,
                                                              std::span<const Record> records) {
  Query query{.viewer = owner, .with_deleted = true};
  for (const Record& record : records) query.keys.push_back(record.key);
  std::map<std::string, StoredVersions> versions;
  if (records.empty()) return versions;
  for (Record& record : GPUPROBE_TRY(store.find(query))) {
    StoredVersions& known = versions[record.key];
    (record.owner == owner ? known.own : known.published) = std::move(record);
  }
  return versions;
}

Result<PutResponse> store_records(const Call& call, std::span<const Record> records,
                                  std::span<const std::string> remove, const Stamp& stamp) {
  PutResponse response;
  const Record* last_build = nullptr;
  for (const Record& record : records) {
    response.keys.push_back(record.key);
    if (record.binary) last_build = &record;
  }
  std::optional<Record> renewed;
  if (last_build != nullptr) {
    const std::vector<RecordHead> builds = GPUPROBE_TRY(stored_builds(call));
    if (!builds.empty() && builds[0].key != last_build->key) {
      renewed = *last_build;
      renewed->author = stamp.author;
      renewed->written_at = std::max(stamp.time, builds[0].written_at) + 1;
    }
  }
  std::set<std::string> unwanted(remove.begin(), remove.end());
  for (const Record& record : records) unwanted.erase(record.key);
  Written written = GPUPROBE_TRY(call.store.write(stamp, [&](Transaction& store) -> Result<> {
    if (renewed) GPUPROBE_TRY(store.put({&*renewed, 1}, true));
    for (std::size_t i = 0; i < records.size(); i += kRecordsAtOnce)
      GPUPROBE_TRY(put_some(store, stamp.owner,
                            records.subspan(i, std::min(kRecordsAtOnce, records.size() - i))));
    return store.remove(std::vector(unwanted.begin(), unwanted.end()));
  }));
  response.changed = written.changed;
  response.revision = written.revision;
  response.change = std::move(written.change);
  return response;
}

Result<DeleteResponse> delete_records(const Call& call, std::span<const std::string> keys,
                                      const std::string& author) {
  Written written =
      GPUPROBE_TRY(call.store.remove(keys, GPUPROBE_TRY(call.stamp(Action::kRemove, author))));
  return DeleteResponse{.deleted = written.changed,
                        .revision = written.revision,
                        .change = std::move(written.change)};
}

}  // namespace gpuprobe
