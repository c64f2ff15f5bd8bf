#include "service/store/sql/writer.hpp"

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "io/json.hpp"
#include "service/store/keys.hpp"

namespace gpuprobe {
namespace {

constexpr Bytes kLargestBody = 16 * kMiB;
constexpr std::size_t kLongestIndexed = 512;
constexpr Count kMostLaunches = 10'000;
constexpr Count kMostProfilesOfADevice = 100;
constexpr Count kMostDeletionMarks = 100'000;
// For each user of a shared daemon.
constexpr Bytes kQuota = 256 * kMiB;

// The field of Record that a key's prefix names.
const Field* body_field(std::string_view key) {
  for (const Field& field : kShape<Record>.fields) {
    if (field.shape->kind == Shape::kOptional && field.name == key.substr(0, key.find('/')))
      return &field;
  }
  return nullptr;
}

}  // namespace

Result<Count> read_counter(Connection& connection, std::string_view name) {
  return connection.number("SELECT value FROM counters WHERE name = $1", {name});
}

Result<> read_body(std::string_view json, Record& record) {
  if (record.deleted) return {};
  const Field* field = body_field(record.key);
  if (field == nullptr) return invalid("its kind is unknown");
  return read_json(json, *field->shape, field->locate(&record));
}

std::string indexed_text(std::string text) {
  return text.size() <= kLongestIndexed ? std::move(text) : hash_of(text);
}

Result<> Writer::put(const Record& record, const Stamp& stamp) {
  // The time never goes back, so that a slow clock cannot lose an edit when stores are merged.
  constexpr std::string_view kLater =
      "CASE WHEN $9 > records.updated_at THEN $9 ELSE records.updated_at + 1 END";
  return upsert(record, stamp,
                stamp.renew ? std::string(kLater) : cat(kLater, " WHERE records.body <> $10"));
}

Result<> Writer::merge(const Record& record) {
  // Ties go by the origin's bytes, which no locale orders differently.
  return upsert(record, {"", record.origin, record.updated_at},
                cat("$9 WHERE $9 > records.updated_at OR ($9 = records.updated_at AND $6 COLLATE ",
                    connection_.byte_order(), " > records.origin)"));
}

// `on_conflict` is the new time of a record that exists, and when to replace it.
Result<> Writer::upsert(const Record& record, const Stamp& stamp, std::string_view on_conflict) {
  const Field* field = body_field(record.key);
  if (field == nullptr) return invalid(quoted(record.key), " is not a record's key");
  std::string body;
  if (!record.deleted) write_json(*field->shape, field->in(&record), JsonStyle::kBrief, body);
  if (std::ssize(body) > kLargestBody || record.key.size() > kLongestIndexed) {
    return too_large(quoted(record.key), " is over the limit of ", size_text(kLargestBody),
                     " for a record, or of ", kLongestIndexed, " characters for its key");
  }
  const std::string subject = record.deleted ? "" : indexed_text(subject_of(record));
  const Count changed = GPUPROBE_TRY(connection_.change(
      cat("INSERT INTO records (owner, key, kind, subject, title, origin, revision, deleted, "
          "updated_at, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) "
          "ON CONFLICT (key, owner) DO UPDATE SET subject = $4, title = $5, origin = $6, "
          "revision = $7, deleted = $8, body = $10, updated_at = ",
          on_conflict),
      {stamp.owner, record.key, field->name, subject, record.deleted ? "" : title_of(record),
       stamp.origin, revision_ + 1, Count{record.deleted}, stamp.time, body}));
  if (changed == 0) return {};
  count_change(record.key, stamp.owner);
  (record.deleted ? deleting_owners_ : grown_owners_).insert(stamp.owner);
  if (record.launch) launch_owners_.insert(stamp.owner);
  if (record.device && record.device->uuid) devices_.emplace(stamp.owner, subject);
  return {};
}

Result<> Writer::remove(const std::string& key, const Stamp& stamp) {
  if (stamp.owner.empty() && key.starts_with(kNodeKeyPrefix)) {
    return connection_.run("DELETE FROM nodes WHERE name = $1",
                           {std::string_view(key).substr(kNodeKeyPrefix.size())});
  }
  const Count changed = GPUPROBE_TRY(connection_.change(
      "UPDATE records SET deleted = 1, body = '', title = '', origin = $1, revision = $2, "
      "updated_at = CASE WHEN $3 > updated_at THEN $3 ELSE updated_at + 1 END "
      "WHERE key = $4 AND owner = $5 AND deleted = 0",
      {stamp.origin, revision_ + 1, stamp.time, key, stamp.owner}));
  if (changed == 0) return {};
  count_change(key, stamp.owner);
  deleting_owners_.insert(stamp.owner);
  return {};
}

void Writer::count_change(const std::string& key, const std::string& owner) {
  ++revision_;
  if (owner.empty() && (key.starts_with("choice/") || key.starts_with("spec/")))
    parameters_revision_ = revision_;
}

Result<> Writer::set_counter(std::string_view name, Count value) {
  return connection_.run("UPDATE counters SET value = $1 WHERE name = $2", {value, name});
}

Result<Written> Writer::finish() {
  if (revision_ == first_revision_) return Written{0, revision_};
  for (const std::string& owner : launch_owners_) {
    GPUPROBE_TRY(
        keep_newest("kind = 'launch' AND deleted = 0 AND owner = $1", {owner}, kMostLaunches));
  }
  for (const auto& [owner, uuid] : devices_) {
    GPUPROBE_TRY(keep_newest("subject = $1 AND kind = 'device' AND owner = $2", {uuid, owner},
                             kMostProfilesOfADevice));
  }
  for (const std::string& owner : deleting_owners_) {
    // Naming every kind lets the index of kinds find the marks.
    std::string kinds = "''";
    for (const char* kind : words_of(RecordKind{})) kinds += cat(",'", kind, '\'');
    GPUPROBE_TRY(keep_newest(cat("kind IN (", kinds, ") AND deleted = 1 AND owner = $1"), {owner},
                             kMostDeletionMarks));
  }
  for (const std::string& owner : grown_owners_) GPUPROBE_TRY(check_quota(owner));
  GPUPROBE_TRY(set_counter("revision", revision_));
  if (parameters_revision_ > 0) GPUPROBE_TRY(set_counter("parameters", parameters_revision_));
  return Written{revision_ - first_revision_, revision_};
}

Result<> Writer::keep_newest(const std::string& condition, const SqlValues& parameters,
                             Count most) {
  const Count last_to_go =
      GPUPROBE_TRY(connection_.number(cat("SELECT revision FROM records WHERE ", condition,
                                          " ORDER BY revision DESC LIMIT 1 OFFSET ", most),
                                      parameters));
  if (last_to_go == 0) return {};
  return connection_.run(
      cat("DELETE FROM records WHERE ", condition, " AND revision <= ", last_to_go), parameters);
}

Result<> Writer::check_quota(const std::string& owner) {
  if (owner.empty()) return {};
  const Bytes used = GPUPROBE_TRY(connection_.number(
      "SELECT sum(octet_length(body) + octet_length(title) + 2 * octet_length(subject) + "
      "2 * octet_length(key) + 128) FROM records WHERE owner = $1",
      {owner}));
  if (used <= kQuota) return {};
  return too_large("this would take your records to ", size_text(used),
                   ", and each user may store ", size_text(kQuota), ": delete some");
}

}  // namespace gpuprobe
