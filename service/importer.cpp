#include "service/importer.hpp"

#include <utility>

#include "core/base/try.hpp"
#include "core/device/merge.hpp"
#include "io/record_text.hpp"
#include "service/admit.hpp"
#include "service/store/keys.hpp"

namespace gpuprobe {
namespace {

// An export of format 1, or one made with --only, lacks some fields that the store fills in.
bool says_the_same(Record incoming, const Record& stored) {
  if (stored.deleted) return false;
  if (incoming.spec && stored.spec && !incoming.spec->source)
    incoming.spec->source = stored.spec->source;
  if (incoming.choice && stored.choice && !incoming.choice->code) {
    incoming.choice->code = stored.choice->code;
    incoming.choice->kernel_name = stored.choice->kernel_name;
  }
  return body_json(incoming) == body_json(stored);
}

}  // namespace

bool Importer::is_from_this_import(const Record& stored) const {
  return stored.revision > store_.first_revision();
}

void Importer::keep(const Record& incoming, const Record& stored) {
  constexpr Count kMostConflictsNamed = 100;
  // Kernels and launches are rewritten by every run, and nobody edits them.
  if (!incoming.spec && !incoming.choice) return;
  if (response_.kept++ >= kMostConflictsNamed) return;
  response_.conflicts.push_back(
      {incoming.key, stored.deleted ? "its removal by an administrator" : describe_version(stored),
       describe_version(incoming)});
}

void Importer::report(const Profile& device) {
  constexpr std::size_t kMostDevicesReported = 1000;
  if (response_.devices.size() < kMostDevicesReported) response_.devices.push_back(device);
}

bool Importer::takes(Record& incoming, const StoredVersions& stored) {
  // What the caller removed comes back, as from a backup. A private copy of what is published would
  // hide the administrator's later changes, a removal among them.
  const std::optional<Record>& visible =
      stored.own && !stored.own->deleted ? stored.own : stored.published;
  if (!visible) return true;
  const Record& current = *visible;
  // Storing the same build again changes nothing, except that it is no longer dropped as a run's.
  if (says_the_same(incoming, current)) return incoming.binary && current.owner == stamp_.owner;
  if (would_weaken(incoming, current)) return false;
  if (is_from_this_import(current) || incoming.written_at > current.written_at) return true;
  if (incoming.written_at < current.written_at && !replace_) {
    keep(incoming, current);
    return false;
  }
  // An edit is a new version, by whoever imports it.
  incoming.written_at = 0;
  return true;
}

Result<std::optional<Record>> Importer::newest_profile(const Record& record) {
  std::vector<Record> found = GPUPROBE_TRY(store_.find({.kinds = {RecordKind::kDevice},
                                                        .subject = subject_of(record),
                                                        .viewer = stamp_.owner,
                                                        .newest_first = true,
                                                        .limit = 1}));
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

// A card's profiles are its history, and an old one must not become the newest.
Result<> Importer::add_exported_device(const Record& record, const StoredVersions& stored) {
  report(record.device.value());
  if ((stored.own && !stored.own->deleted) || (stored.published && !stored.published->deleted))
    return {};
  const std::optional<Record> newest = GPUPROBE_TRY(newest_profile(record));
  const bool is_outdated =
      newest && !is_from_this_import(*newest) && newest->written_at > record.written_at;
  return is_outdated && !replace_ ? Result<>{} : store_.put({&record, 1});
}

Result<> Importer::add_exported(std::span<Record> records) {
  response_.records += std::ssize(records);
  const auto stored = GPUPROBE_TRY(stored_versions(store_, stamp_.owner, records));
  const StoredVersions none;
  // Those that are taken move up to the front, and are stored together.
  std::size_t taken = 0;
  for (Record& record : records) {
    if (record.author.empty()) record.author = stamp_.author;
    const auto found = stored.find(record.key);
    const StoredVersions& versions = found == stored.end() ? none : found->second;
    if (record.device) {
      // Records are stored in the file's order, so that exporting them again gives the same file.
      GPUPROBE_TRY(store_.put(records.first(std::exchange(taken, 0))));
      GPUPROBE_TRY(add_exported_device(record, versions));
    } else if (takes(record, versions)) {
      if (Record& place = records[taken++]; &place != &record) place = std::move(record);
    }
  }
  return store_.put(records.first(taken));
}

Result<> Importer::add_listed(Record record) {
  ++response_.records;
  const std::optional<Record> newest = GPUPROBE_TRY(newest_profile(record));
  if (newest && newest->device) {
    // No listing says more than the driver did.
    const bool is_probed = newest->device->source == Source::kProbed;
    record.device = is_probed ? *newest->device : merged(record.device.value(), *newest->device);
    GPUPROBE_TRY(admit_alone(record));
  }
  report(record.device.value());
  return newest && newest->key == record.key ? Result<>{} : store_.put({&record, 1}, true);
}

}  // namespace gpuprobe
