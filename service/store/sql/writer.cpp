#include "service/store/sql/writer.hpp"

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "service/store/keys.hpp"
#include "service/store/sql/fastest_rows.hpp"
#include "service/store/sql/run_leftovers.hpp"

namespace gpuprobe {
namespace {

constexpr Bytes kLargestBody = 16 * kMiB;
// A build lists every kernel of its program.
constexpr Bytes kLargestBuild = 96 * kMiB;
constexpr Count kMostLaunches = 10'000;
constexpr Count kMostRuns = 10'000;
// Of the builds that only runs have stored.
constexpr Count kMostRunBuildsOfAProgram = 20;
constexpr Count kMostRunBuilds = 200;
constexpr Count kMostProfilesOfADevice = 100;
constexpr Count kMostDeletionMarks = 100'000;
constexpr Count kMarksLastMilliseconds = Count{30} * 24 * 3600 * 1000;
// For each user of a shared daemon.
constexpr Bytes kQuota = 256 * kMiB;

// Another version of gpuprobe may spell the same body differently, as by leaving out a new field.
bool has_body(const RecordRow& stored, const std::string& body) {
  if (stored.revision == 0 || stored.deleted) return false;
  if (stored.body == body) return true;
  const Result<Record> record = stored.parse();
  return record && body_json(*record) == body;
}

}  // namespace

Result<std::vector<Record>> Writer::find(const Query& query) {
  std::vector<Record> records;
  for (const RecordRow& row : GPUPROBE_TRY(select_rows(connection_, query)).rows)
    records.push_back(GPUPROBE_TRY(row.parse()));
  return records;
}

Result<Writer::RowsByKey> Writer::rows_of(std::vector<std::string> keys) {
  RowsByKey rows;
  if (keys.empty()) return rows;
  RecordRows found = GPUPROBE_TRY(select_rows(
      connection_, {.keys = std::move(keys), .viewer = stamp_.owner, .with_deleted = true}));
  for (RecordRow& row : found.rows) {
    if (row.owner == stamp_.owner) rows[row.key] = row;
  }
  return rows;
}

Result<> Writer::with_rows(std::span<const Record> records,
                           const std::function<Result<>(const Record&, RecordRow&)>& write) {
  while (!records.empty()) {
    const std::span<const Record> some = records.first(std::min(records.size(), kKeysAtOnce));
    records = records.subspan(some.size());
    std::vector<std::string> keys;
    for (const Record& record : some) keys.push_back(record.key);
    RowsByKey rows = GPUPROBE_TRY(rows_of(std::move(keys)));
    for (const Record& record : some) GPUPROBE_TRY(write(record, rows[record.key]));
  }
  return {};
}

Result<> Writer::put(std::span<const Record> records, bool renew) {
  return with_rows(records, [&](const Record& record, RecordRow& stored) -> Result<> {
    std::string body = body_json(record);
    if (!renew && has_body(stored, body)) {
      if (stamp_.from_run || !(record.kernel || record.binary)) return {};
      // A run may have stored it first, but now it is wanted.
      return connection_.run(
          "UPDATE records SET from_run = 0 WHERE key = $1 AND owner = $2 AND from_run <> 0",
          {record.key, stamp_.owner});
    }
    const bool is_fresh = record.written_at == 0;
    return replace(stored, record,
                   {.origin = stamp_.origin,
                    .updated_at = after(stored.updated_at),
                    .author = is_fresh ? stamp_.author : record.author,
                    .written_at = is_fresh ? after(std::max(stored.written_at, stored.updated_at))
                                           : record.written_at,
                    .body = std::move(body)});
  });
}

Result<> Writer::merge(std::span<const Record> records) {
  return with_rows(records, [&](const Record& record, RecordRow& stored) -> Result<> {
    if (stored.revision != 0 &&
        std::tie(record.updated_at, record.origin) <= std::tie(stored.updated_at, stored.origin)) {
      return {};
    }
    const Result<> merged =
        replace(stored, record,
                {.origin = record.origin,
                 .deleted = record.deleted,
                 .updated_at = record.updated_at,
                 .author = record.author,
                 .written_at = record.written_at != 0 ? record.written_at : record.updated_at,
                 .body = record.deleted ? "" : body_json(record)});
    return merged || merged.error().kind != ErrorKind::kInvalid ? merged
                                                                : at(quoted(record.key), merged);
  });
}

Result<> Writer::remove(std::span<const std::string> keys) {
  while (!keys.empty()) {
    const std::span<const std::string> some = keys.first(std::min(keys.size(), kKeysAtOnce));
    keys = keys.subspan(some.size());
    RowsByKey rows = GPUPROBE_TRY(rows_of({some.begin(), some.end()}));
    for (const std::string& key : some) {
      if (stamp_.owner.empty() && key.starts_with(kNodeKeyPrefix) && key != kNodeKeyPrefix) {
        GPUPROBE_TRY(connection_.run("DELETE FROM nodes WHERE name = $1 OR id = $1",
                                     {std::string_view(key).substr(kNodeKeyPrefix.size())}));
      }
      RecordRow& stored = rows[key];
      if (stored.revision == 0 || stored.deleted) continue;
      GPUPROBE_TRY(replace(stored, {.key = key, .deleted = true},
                           {.origin = stamp_.origin,
                            .deleted = true,
                            .updated_at = after(stored.updated_at),
                            .author = stamp_.author,
                            .written_at = after(stored.written_at)}));
    }
  }
  return {};
}

Result<> Writer::replace(RecordRow& stored, const Record& record, RecordRow row) {
  const std::optional<RecordKind> kind = kind_in_key(record.key);
  if (!kind) return invalid(quoted(record.key), " is not a record's key");
  const Bytes largest = kind == RecordKind::kBinary ? kLargestBuild : kLargestBody;
  if (std::ssize(row.body) > largest || record.key.size() > kLongestIndexed) {
    return too_large(quoted(record.key), " is over the limit of ", size_text(largest),
                     " for a record, or of ", kLongestIndexed, " characters for its key");
  }
  row.key = record.key;
  row.revision = ++revision_;
  const std::string subject = row.deleted ? "" : indexed_text(subject_of(record));
  const bool from_run = stamp_.from_run && (record.kernel || record.binary);
  const Timing timing = timing_of(record);
  // A run never marks a record that is stored without the mark.
  static const std::string kUpsert =
      "INSERT INTO records (owner, key, kind, subject, title, origin, revision, deleted, "
      "updated_at, body, author, written_at, kernel_name, series, time_order, from_run) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) "
      "ON CONFLICT (key, owner) DO UPDATE SET subject = $4, title = $5, origin = $6, "
      "revision = $7, deleted = $8, updated_at = $9, body = $10, author = $11, written_at = $12, "
      "kernel_name = $13, series = $14, time_order = $15, "
      "from_run = excluded.from_run * (records.from_run + records.deleted)";
  GPUPROBE_TRY(connection_.run(
      kUpsert,
      {stamp_.owner, row.key, name_of(*kind), subject, row.deleted ? "" : title_of(record),
       row.origin, row.revision, Count{row.deleted}, row.updated_at, row.body, row.author,
       row.written_at, kernel_name_column(record), timing.series, timing.order, Count{from_run}}));
  has_run_kernels_ |= from_run && record.kernel;
  if (from_run && record.binary) run_programs_.insert(subject);
  const bool existed = stored.revision != 0 && !stored.deleted;
  GPUPROBE_TRY(
      log_.note(existed ? &stored : nullptr, row.deleted ? nullptr : &record, row.written_at));
  if (stamp_.owner.empty() && (kind == RecordKind::kChoice || kind == RecordKind::kSpec))
    parameters_revision_ = revision_;
  (row.deleted ? has_marks_ : has_grown_) = true;
  has_launches_ |= record.launch.has_value();
  has_runs_ |= record.run.has_value();
  if (record.device && record.device->uuid) devices_.insert(subject);
  stored = std::move(row);
  return {};
}

Result<> Writer::set_counter(std::string_view name, Count value) {
  return connection_.run(
      "INSERT INTO counters (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = "
      "$2",
      {name, value});
}

Result<Written> Writer::finish() {
  if (revision_ == first_revision_) return Written{0, revision_};
  const std::string_view owner = stamp_.owner;
  if (has_launches_)
    GPUPROBE_TRY(
        keep_newest("kind = 'launch' AND deleted = 0 AND owner = $1", {owner}, kMostLaunches));
  if (has_runs_)
    GPUPROBE_TRY(keep_newest("kind = 'run' AND deleted = 0 AND owner = $1", {owner}, kMostRuns));
  for (const std::string& uuid : devices_) {
    GPUPROBE_TRY(keep_newest("subject = $1 AND kind = 'device' AND owner = $2", {uuid, owner},
                             kMostProfilesOfADevice));
  }
  GPUPROBE_TRY(drop_old_run_builds());
  // A large build's kernels come in several writes before the build that needs them.
  if (!run_programs_.empty() || (has_run_kernels_ && has_launches_))
    GPUPROBE_TRY(drop_old_kernels_of_runs(connection_, stamp_.owner));
  if (has_marks_) GPUPROBE_TRY(drop_old_marks());
  if (has_grown_) GPUPROBE_TRY(check_quota());
  GPUPROBE_TRY(set_counter("revision", revision_));
  if (parameters_revision_ > 0) GPUPROBE_TRY(set_counter("parameters", parameters_revision_));
  return Written{revision_ - first_revision_, revision_, GPUPROBE_TRY(log_.finish())};
}

Result<> Writer::drop_old_run_builds() {
  if (run_programs_.empty()) return {};
  const std::string builds = "from_run = 1 AND owner = $1 AND kind = 'binary'";
  for (const std::string& program : run_programs_) {
    GPUPROBE_TRY(keep_newest(builds + " AND subject = $2", {stamp_.owner, program},
                             kMostRunBuildsOfAProgram));
  }
  return keep_newest(builds, {stamp_.owner}, kMostRunBuilds);
}

// A published mark carries a deletion to the rest of a fleet. A node keeps it until its hub has it,
// and every store keeps it for as long as a silent node is remembered.
Result<> Writer::drop_old_marks() {
  std::string delivered;
  if (stamp_.owner.empty()) {
    delivered = cat(" AND updated_at < ", stamp_.time - kMarksLastMilliseconds);
    // Each host that shares the database has counters of its own, as in "sent:HOST".
    delivered +=
        " AND NOT EXISTS (SELECT 1 FROM counters AS sent, counters AS pairing"
        " WHERE sent.name LIKE 'sent%' AND pairing.name = 'pairing' || substr(sent.name, 5)"
        " AND pairing.value <> 0 AND sent.value < records.revision)";
  }
  // Naming every kind lets the index of kinds find the marks.
  std::string kinds = "''";
  for (const char* kind : words_of(RecordKind{})) kinds += cat(",'", kind, '\'');
  return keep_newest(cat("kind IN (", kinds, ") AND deleted = 1 AND owner = $1"), {stamp_.owner},
                     kMostDeletionMarks, delivered);
}

Result<> Writer::keep_newest(const std::string& condition, const SqlValues& parameters, Count most,
                             const std::string& and_only) {
  const Count last_to_go =
      GPUPROBE_TRY(connection_.number(cat("SELECT revision FROM records WHERE ", condition,
                                          " ORDER BY revision DESC LIMIT 1 OFFSET ", most),
                                      parameters));
  if (last_to_go == 0) return {};
  return connection_.run(
      cat("DELETE FROM records WHERE ", condition, " AND revision <= ", last_to_go, and_only),
      parameters);
}

Result<> Writer::check_quota() {
  if (stamp_.owner.empty()) return {};
  const Bytes used = GPUPROBE_TRY(connection_.number(
      "SELECT sum(octet_length(body) + octet_length(title) + 2 * octet_length(subject) + "
      "2 * octet_length(key) + 128) FROM records WHERE owner = $1",
      {stamp_.owner}));
  if (used <= kQuota) return {};
  return too_large("this would take your records to ", size_text(used),
                   ", and each user may store ", size_text(kQuota), ": delete some");
}

}  // namespace gpuprobe
