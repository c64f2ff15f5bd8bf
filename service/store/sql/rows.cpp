#include "service/store/sql/rows.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "io/record_body.hpp"
#include "service/store/sql/fastest_rows.hpp"

namespace gpuprobe {

Filter::Filter(const Query& query) {
  sql_ = " FROM records WHERE (owner = ''";
  sql_ += query.viewer.empty() ? ")" : cat(" OR owner = ", bind(query.viewer), ')');
  sql_ += query.with_deleted ? " AND deleted IN (0, 1)" : " AND deleted = 0";
  std::vector<std::string> kinds;
  for (const RecordKind kind : query.kinds) kinds.push_back(cat('\'', name_of(kind), '\''));
  // The concatenation keeps SQLite from preferring the index of kinds to a narrower one.
  const bool narrower = query.subject || query.kernel_name || !query.keys.empty();
  if (!kinds.empty())
    sql_ += cat(" AND kind", narrower ? " || ''" : "", " IN (", join(kinds, ","), ')');
  if (query.subject) {
    subject_ = indexed_text(*query.subject);
    sql_ += cat(" AND subject = ", bind(subject_));
  }
  if (query.kernel_name) {
    kernel_name_ = indexed_text(*query.kernel_name);
    sql_ += cat(" AND kernel_name <> '' AND kernel_name = ", bind(kernel_name_));
  }
  search_ = words_of_search(query.search);
  for (const SearchWord& word : search_) {
    // SQLite refuses a pattern for LIKE of over 50,000 bytes.
    const char* names = word.may_be_subject ? "title || ' ' || lower(subject)" : "title";
    sql_ += cat(" AND strpos(", names, ", ", bind(word.text), ") > 0");
  }
  std::vector<std::string> keys;
  for (const std::string& key : query.keys) keys.push_back(bind(key));
  if (!keys.empty()) sql_ += cat(" AND key IN (", join(keys, ","), ')');
  if (query.only_flagged) {
    // A body leaves out an empty list, and a quote within its texts is escaped.
    sql_ += R"( AND kind || '' = 'launch' AND (strpos(body, '"findings":') > 0)"
            R"( OR strpos(body, '"verdict":"fails"') > 0 OR strpos(body, '"repaired":true') > 0))";
  }
  if (query.without_history) {
    sql_ +=
        " AND NOT EXISTS (SELECT 1 FROM records AS newer WHERE newer.subject = records.subject"
        " AND newer.kind = records.kind AND newer.owner = records.owner"
        " AND newer.deleted + 0 = 0 AND newer.revision + 0 > records.revision)";
  }
  if (query.after_revision) sql_ += cat(" AND revision > ", bind(*query.after_revision));
  if (query.before_revision) sql_ += cat(" AND revision < ", bind(*query.before_revision));
}

std::string Filter::bind(SqlValue parameter) {
  parameters_.push_back(parameter);
  return cat('$', parameters_.size());
}

Result<Record> RecordRow::parse() const {
  Record record{.key = key,
                .owner = owner,
                .origin = origin,
                .revision = revision,
                .deleted = deleted,
                .updated_at = updated_at,
                .author = author,
                .written_at = written_at};
  if (deleted) return record;
  const Result<> read = read_body(body, kind_in_key(key).value(), record);
  if (read && count_bodies(record) == 1) return record;
  return unavailable("the stored ", key, " is damaged", read ? "" : ": " + read.error().message);
}

Result<RecordRows> select_rows(Connection& connection, const Query& query) {
  Filter filter(query);
  // The database would copy every body to sort it, so a whole answer is sorted here.
  const bool is_whole = !query.limit && !query.most_bytes && !query.newest_first;
  const std::string sql =
      cat("SELECT key, owner, origin, revision, deleted, updated_at, author, written_at, body",
          query.fastest ? ", series, time_order" : "", filter.sql(),
          is_whole ? "" : " ORDER BY revision", query.newest_first ? " DESC" : "",
          query.limit ? cat(" LIMIT ", filter.bind(*query.limit + 1)) : "");
  RecordRows found;
  Bytes bytes = 0;
  FastestRows fastest(query.fastest.value_or(0));
  GPUPROBE_TRY(connection.run(sql, filter.parameters(), [&](Columns row) {
    found.more =
        std::ssize(found.rows) == query.limit || bytes > query.most_bytes.value_or(kUnbounded);
    if (found.more || !kind_in_key(row[0])) return;
    const auto copy = [&row] {
      return RecordRow{std::string(row[0]), std::string(row[1]),   std::string(row[2]),
                       to_count(row[3]),    to_count(row[4]) != 0, to_count(row[5]),
                       std::string(row[6]), to_count(row[7]),      std::string(row[8])};
    };
    if (query.fastest && !row[9].empty())
      return fastest.offer(row[1], row[9], to_count(row[10]), to_count(row[3]), to_count(row[7]),
                           copy);
    found.rows.push_back(copy());
    bytes += std::ssize(row[8]);
  }));
  std::move(fastest).move_to(found.rows);
  if (is_whole && !std::ranges::is_sorted(found.rows, {}, &RecordRow::revision))
    std::ranges::sort(found.rows, {}, &RecordRow::revision);
  return found;
}

Result<Count> read_counter(Connection& connection, std::string_view name) {
  return connection.number("SELECT value FROM counters WHERE name = $1", {name});
}

std::string indexed_text(std::string text) {
  return text.size() <= kLongestIndexed ? std::move(text) : hash_of(text);
}

std::string kernel_name_column(const Record& record) {
  return record.choice && record.choice->spec.empty() ? indexed_text(record.choice->kernel_name)
                                                      : "";
}

}  // namespace gpuprobe
