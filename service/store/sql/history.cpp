#include "service/store/sql/history.hpp"

#include "core/base/try.hpp"
#include "io/json_unknown.hpp"
#include "io/record_body.hpp"
#include "io/record_text.hpp"
#include "service/store/sql/writer.hpp"

namespace gpuprobe {

GPUPROBE_FIELDS(Written, changed, revision, change)
GPUPROBE_FIELDS(Undone, written, change, kept, named)

namespace {

// For each owner. The newest change is kept whatever its size.
constexpr Count kMostChanges = 1000;
constexpr Bytes kLargestHistory = 128 * kMiB;
constexpr Count kMostUndoAnswers = 100;
constexpr Bytes kHistoryRowOverhead = 128;
constexpr std::size_t kMostNamedRecords = 100;

// A damaged record can still be removed, and is then named by its key.
std::string describe_row(const RecordRow& row) {
  const Result<Record> record = row.parse();
  return record ? describe_version(*record) : row.key;
}

Result<Change> change_to_undo(Connection& connection, const Stamp& stamp, std::optional<Count> id) {
  if (!id) {
    id = GPUPROBE_TRY(
        connection.number("SELECT id FROM changes WHERE owner = $1 AND author = $2 AND undone = 0 "
                          "AND action NOT IN ('undo', 'sync') ORDER BY id DESC LIMIT 1",
                          {stamp.owner, stamp.author}));
    if (id == 0)
      return not_found(stamp.author, " has no change left to undo; see gpuprobe history");
  }
  const std::vector<Change> found = GPUPROBE_TRY(
      read_history(connection, stamp.owner, saturating_add(std::max<Count>(*id, 0), 1), 1));
  if (found.empty() || found[0].id != id)
    return not_found("the history has no change ", *id, "; see gpuprobe history");
  if (found[0].undone) return invalid("change ", *id, " has been undone already");
  return found[0];
}

struct EarlierVersion {
  RecordRow row;
  Count replaced_by = 0;
};

// The next of a change's records, in the order of their keys.
Result<std::vector<EarlierVersion>> earlier_versions(Connection& connection, Count id,
                                                     const std::string& after_key) {
  std::vector<EarlierVersion> versions;
  GPUPROBE_TRY(connection.run(
      cat("SELECT key, author, written_at, body, replaced_by FROM history WHERE change_id = $1 "
          "AND key > $2 ORDER BY key LIMIT ",
          Writer::kKeysAtOnce),
      {id, after_key}, [&](Columns row) {
        versions.push_back({{.key = std::string(row[0]),
                             .deleted = row[3].empty(),
                             .author = std::string(row[1]),
                             .written_at = to_count(row[2]),
                             .body = std::string(row[3])},
                            to_count(row[4])});
      }));
  return versions;
}

Result<> restore(Writer& writer, std::span<const EarlierVersion> versions, Undone& undone) {
  std::vector<std::string> keys;
  for (const EarlierVersion& version : versions) keys.push_back(version.row.key);
  const Writer::RowsByKey stored = GPUPROBE_TRY(writer.rows_of(keys));
  std::vector<Record> restored;
  std::vector<std::string> added;
  for (const auto& [row, replaced_by] : versions) {
    const auto now = stored.find(row.key);
    const bool exists = now != stored.end() && !now->second.deleted;
    if (!exists && row.deleted) continue;
    if ((exists ? now->second.written_at : 0) != replaced_by) {
      if (undone.kept++ < Count{kMostNamedRecords})
        undone.named.push_back(exists ? describe_row(now->second)
                                      : "the removal of " + describe_row(row));
    } else if (row.deleted) {
      added.push_back(row.key);
    } else {
      restored.push_back(GPUPROBE_TRY(row.parse()));
    }
  }
  GPUPROBE_TRY(writer.put(restored, true));
  return writer.remove(added);
}

Result<> keep_answer(Connection& connection, const std::string& owner,
                     const std::string& request_id, const Undone& undone) {
  const Count place = 1 + GPUPROBE_TRY(connection.number(
                              "SELECT max(place) FROM undo_answers WHERE owner = $1", {owner}));
  GPUPROBE_TRY(connection.run("DELETE FROM undo_answers WHERE owner = $1 AND place <= $2",
                              {owner, place - kMostUndoAnswers}));
  return connection.run(
      "INSERT INTO undo_answers (owner, request_id, place, body) VALUES ($1, $2, $3, $4)",
      {owner, request_id, place, to_json(undone, JsonStyle::kBrief)});
}

}  // namespace

ChangeLog::ChangeLog(Connection& connection, const Stamp& stamp, Count first_revision)
    : connection_(connection),
      stamp_(stamp),
      first_revision_(first_revision),
      change_{.action = stamp.action.value_or(Action::kStore),
              .author = stamp.author,
              .time = stamp.time} {}

bool ChangeLog::keeps(RecordKind kind, bool is_new, bool is_removed) const {
  if (!stamp_.action) return false;
  const bool is_parameter = kind == RecordKind::kSpec || kind == RecordKind::kChoice;
  // Another store's history has what it added. This one keeps only what it would otherwise lose.
  if (stamp_.action == Action::kSync) return is_parameter && !is_new;
  if (stamp_.action == Action::kImport || stamp_.action == Action::kUndo) return true;
  // Every run stores kernels and launches, which would bury the changes that people make.
  return is_parameter || kind == RecordKind::kDevice || is_removed;
}

Result<> ChangeLog::start(std::string summary) {
  change_.id = GPUPROBE_TRY(connection_.number("SELECT max(id) FROM changes")) + 1;
  change_.summary = std::move(summary);
  return {};
}

Result<> ChangeLog::note(const RecordRow* before, const Record* after, Count written_at) {
  if (before == nullptr && after == nullptr) return {};
  const std::string& key = after != nullptr ? after->key : before->key;
  if (!keeps(kind_in_key(key).value(), before == nullptr, after == nullptr)) return {};
  if (change_.id == 0)
    GPUPROBE_TRY(start(after != nullptr ? describe(*after) : describe_row(*before)));
  const Count replaced_by = after != nullptr ? written_at : 0;
  // A record that one transaction writes twice keeps its first earlier version.
  if (before != nullptr && before->revision > first_revision_ &&
      GPUPROBE_TRY(connection_.change(
          "UPDATE history SET replaced_by = $1 WHERE change_id = $2 AND key = $3",
          {replaced_by, change_.id, key})) > 0) {
    return {};
  }
  const RecordRow none;
  const RecordRow& earlier = before != nullptr ? *before : none;
  ++(before == nullptr ? change_.added : after != nullptr ? change_.replaced : change_.removed);
  bytes_ += std::ssize(key) + std::ssize(earlier.body) + kHistoryRowOverhead;
  if (before != nullptr && change_.records.size() < kMostNamedRecords) {
    change_.records.push_back({key, describe_row(*before)});
    if (after != nullptr) change_.records.back().after = describe(*after);
  }
  return connection_.run(
      "INSERT INTO history (change_id, key, author, written_at, body, replaced_by) "
      "VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (change_id, key) DO UPDATE SET replaced_by = $6",
      {change_.id, key, earlier.author, earlier.written_at, earlier.body, replaced_by});
}

Result<std::optional<Change>> ChangeLog::finish() {
  if (change_.id == 0) return std::optional<Change>();
  const std::string body = to_json(change_, JsonStyle::kBrief);
  GPUPROBE_TRY(
      connection_.run("INSERT INTO changes (id, owner, author, action, undone, bytes, body) "
                      "VALUES ($1, $2, $3, $4, 0, $5, $6)",
                      {change_.id, stamp_.owner, stamp_.author, name_of(change_.action),
                       bytes_ + std::ssize(body), body}));
  GPUPROBE_TRY(drop_oldest());
  return std::optional(std::move(change_));
}

Result<> ChangeLog::drop_oldest() {
  Count changes = 0;
  Bytes bytes = 0;
  Count last_to_go = 0;
  GPUPROBE_TRY(connection_.run("SELECT id, bytes FROM changes WHERE owner = $1 ORDER BY id DESC",
                               {stamp_.owner}, [&](Columns row) {
                                 bytes += to_count(row[1]);
                                 const bool over = ++changes > kMostChanges ||
                                                   (changes > 1 && bytes > kLargestHistory);
                                 if (over && last_to_go == 0) last_to_go = to_count(row[0]);
                               }));
  if (last_to_go == 0) return {};
  GPUPROBE_TRY(
      connection_.run("DELETE FROM history WHERE change_id IN (SELECT id FROM changes WHERE owner "
                      "= $1 AND id <= $2)",
                      {stamp_.owner, last_to_go}));
  return connection_.run("DELETE FROM changes WHERE owner = $1 AND id <= $2",
                         {stamp_.owner, last_to_go});
}

Result<std::vector<Change>> read_history(Connection& connection, const std::string& owner,
                                         Count before, Count limit) {
  std::vector<std::pair<std::string, bool>> rows;
  GPUPROBE_TRY(connection.run(
      "SELECT body, undone FROM changes WHERE owner = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
      {owner, before, limit},
      [&](Columns row) { rows.emplace_back(row[0], to_count(row[1]) != 0); }));
  std::vector<Change> changes;
  for (const auto& [body, undone] : rows) {
    const SetAside aside = GPUPROBE_TRY(set_unknown_aside(body, kShape<Change>));
    changes.push_back(GPUPROBE_TRY(from_json<Change>(aside.known)));
    changes.back().undone = undone;
  }
  return changes;
}

Result<Undone> undo_change(Writer& writer, std::optional<Count> id, const std::string& request_id) {
  Connection& connection = writer.connection();
  const std::string& owner = writer.stamp().owner;
  std::string first_answer;
  GPUPROBE_TRY(connection.run("SELECT body FROM undo_answers WHERE owner = $1 AND request_id = $2",
                              {owner, request_id}, [&](Columns row) { first_answer = row[0]; }));
  if (!first_answer.empty()) return from_json<Undone>(first_answer);
  Undone undone{.change = GPUPROBE_TRY(change_to_undo(connection, writer.stamp(), id))};
  for (std::string last_key;;) {
    const std::vector<EarlierVersion> versions =
        GPUPROBE_TRY(earlier_versions(connection, undone.change.id, last_key));
    if (versions.empty()) break;
    last_key = versions.back().row.key;
    GPUPROBE_TRY(restore(writer, versions, undone));
  }
  GPUPROBE_TRY(connection.run("UPDATE changes SET undone = 1 WHERE id = $1", {undone.change.id}));
  undone.written = GPUPROBE_TRY(writer.finish());
  GPUPROBE_TRY(keep_answer(connection, owner, request_id, undone));
  return undone;
}

}  // namespace gpuprobe
