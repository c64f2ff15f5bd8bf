#include "service/store/sql/sql_store.hpp"

#include <algorithm>
#include <deque>

#include "core/base/try.hpp"
#include "io/json.hpp"
#include "service/store/sql/writer.hpp"

namespace gpuprobe {
namespace {

// A WHERE clause. Users' text goes in as parameters only.
class Filter {
 public:
  explicit Filter(const Query& query) {
    sql_ = " FROM records WHERE (owner = ''";
    sql_ += query.viewer.empty() ? ")" : cat(" OR owner = ", bind(query.viewer), ')');
    sql_ += query.with_deleted ? " AND deleted IN (0, 1)" : " AND deleted = 0";
    std::vector<std::string> kinds;
    for (const RecordKind kind : query.kinds) kinds.push_back(cat('\'', name_of(kind), '\''));
    // The concatenation keeps SQLite from preferring the index of kinds to a narrower one.
    const bool narrower = query.subject || !query.keys.empty();
    if (!kinds.empty())
      sql_ += cat(" AND kind", narrower ? " || ''" : "", " IN (", join(kinds, ","), ')');
    if (query.subject) {
      subject_ = indexed_text(*query.subject);
      sql_ += cat(" AND subject = ", bind(subject_));
    }
    if (!query.search.empty()) {
      // SQLite refuses a pattern for LIKE of over 50,000 bytes.
      search_ = lower(query.search);
      sql_ += cat(" AND strpos(title, ", bind(search_), ") > 0");
    }
    std::vector<std::string> keys;
    for (const std::string& key : query.keys) keys.push_back(bind(key));
    if (!keys.empty()) sql_ += cat(" AND key IN (", join(keys, ","), ')');
    if (query.without_history) {
      sql_ +=
          " AND NOT EXISTS (SELECT 1 FROM records AS newer WHERE newer.subject = records.subject"
          " AND newer.kind = records.kind AND newer.owner = records.owner"
          " AND newer.deleted + 0 = 0 AND newer.revision + 0 > records.revision)";
    }
    if (query.after_revision) sql_ += cat(" AND revision > ", bind(*query.after_revision));
    if (query.before_revision) sql_ += cat(" AND revision < ", bind(*query.before_revision));
  }
  Filter(const Filter&) = delete;

  std::string bind(SqlValue parameter) {
    parameters_.push_back(parameter);
    return cat('$', parameters_.size());
  }
  const std::string& sql() const { return sql_; }
  const SqlValues& parameters() const { return parameters_; }

 private:
  std::string sql_;
  std::string subject_;
  std::string search_;
  SqlValues parameters_;
};

}  // namespace

SqlStore::SqlStore(Database database)
    : pool_(std::move(database)),
      any_change_([this] { return counter("revision"); }),
      parameter_change_([this] { return counter("parameters"); }) {}

Result<bool> SqlStore::scan(const Query& query, const std::function<void(Record&&)>& take) {
  Filter filter(query);
  const std::string sql = cat("SELECT key, owner, origin, revision, deleted, updated_at, body",
                              filter.sql(), " ORDER BY revision", query.newest_first ? " DESC" : "",
                              query.limit ? cat(" LIMIT ", filter.bind(*query.limit + 1)) : "");
  std::deque<std::array<std::string, 7>> rows;
  bool more = false;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) {
    rows.clear();
    more = false;
    Bytes bytes = 0;
    return connection.run(sql, filter.parameters(), [&](Columns row) {
      more = std::ssize(rows) == query.limit || bytes > query.most_bytes.value_or(kUnbounded);
      if (more) return;
      std::ranges::copy(row, rows.emplace_back().begin());
      bytes += std::ssize(row.back());
    });
  }));
  // Parsing waits until the database is free again.
  for (; !rows.empty(); rows.pop_front()) {
    auto& [key, owner, origin, revision, deleted, updated_at, body] = rows.front();
    Record record{std::move(key),     std::move(owner),       std::move(origin),
                  to_count(revision), to_count(deleted) != 0, to_count(updated_at)};
    if (const Result<> read = read_body(body, record); !read)
      return unavailable("the stored ", record.key, " is damaged: ", read.error().message);
    take(std::move(record));
  }
  return more;
}

Result<Count> SqlStore::count(const Query& query) {
  const Filter filter(query);
  Count total = 0;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) -> Result<> {
    total =
        GPUPROBE_TRY(connection.number(cat("SELECT count(*)", filter.sql()), filter.parameters()));
    return {};
  }));
  return total;
}

Result<Count> SqlStore::counter(std::string_view name) {
  Count value = 0;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) -> Result<> {
    value = GPUPROBE_TRY(read_counter(connection, name));
    return {};
  }));
  return value;
}

void SqlStore::stop_waiting() {
  any_change_.stop();
  parameter_change_.stop();
}

Result<Written> SqlStore::change(const std::function<Result<>(Writer&)>& changes) {
  Written written;
  Count parameters = 0;
  GPUPROBE_TRY(pool_.write([&](Connection& connection) -> Result<> {
    Writer writer(connection, GPUPROBE_TRY(read_counter(connection, "revision")));
    GPUPROBE_TRY(changes(writer));
    written = GPUPROBE_TRY(writer.finish());
    parameters = writer.parameters_revision();
    return {};
  }));
  any_change_.announce(written.revision);
  parameter_change_.announce(parameters);
  return written;
}

Result<Written> SqlStore::put(std::span<const Record> records, const Stamp& stamp) {
  return change([&](Writer& writer) -> Result<> {
    for (const Record& record : records) GPUPROBE_TRY(writer.put(record, stamp));
    return {};
  });
}

Result<Written> SqlStore::remove(std::span<const std::string> keys, const Stamp& stamp) {
  return change([&](Writer& writer) -> Result<> {
    for (const std::string& key : keys) GPUPROBE_TRY(writer.remove(key, stamp));
    return {};
  });
}

}  // namespace gpuprobe
