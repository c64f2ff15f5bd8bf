#include "service/store/sql/sql_store.hpp"

#include <utility>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "io/in_order.hpp"
#include "io/threads.hpp"
#include "service/store/sql/writer.hpp"

namespace gpuprobe {

SqlStore::SqlStore(Database database)
    : pool_(std::move(database)),
      any_change_([this] { return counter("revision"); }),
      parameter_change_([this] { return counter("parameters"); }) {}

Result<bool> SqlStore::scan(const Query& query, const std::function<void(Record&&)>& take) {
  RecordRows found;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) -> Result<> {
    found = GPUPROBE_TRY(select_rows(connection, query));
    return {};
  }));
  // Threads pay only for a tuner's results, and a user's program should otherwise start none.
  constexpr Count kRowsOfAPart = 64;
  constexpr std::size_t kFewestRowsForThreads = 20'000;
  const auto parse_part = [&](std::size_t part) -> Result<std::vector<Record>> {
    std::vector<Record> records;
    const std::size_t end = std::min((part + 1) * kRowsOfAPart, found.rows.size());
    records.reserve(end - part * kRowsOfAPart);
    for (std::size_t i = part * kRowsOfAPart; i < end; ++i)
      records.push_back(GPUPROBE_TRY(std::exchange(found.rows[i], {}).parse()));
    return records;
  };
  GPUPROBE_TRY(make_in_order<std::vector<Record>>(
      divide_up(std::ssize(found.rows), kRowsOfAPart),
      found.rows.size() < kFewestRowsForThreads ? 1 : usable_threads(), [&] { return parse_part; },
      [&](std::size_t, std::vector<Record> records) {
        for (Record& record : records) take(std::move(record));
      }));
  return found.more;
}

Result<std::vector<RecordHead>> SqlStore::heads(const Query& query) {
  const Filter filter(query);
  std::vector<RecordHead> found;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) {
    found.clear();
    return connection.run(
        cat("SELECT key, owner, subject, written_at, title", filter.sql(), " ORDER BY revision"),
        filter.parameters(), [&](Columns row) {
          found.push_back({std::string(row[0]), std::string(row[1]), std::string(row[2]),
                           to_count(row[3]), std::string(row[4])});
        });
  }));
  return found;
}

Result<Count> SqlStore::count(const Query& query) {
  const Filter filter(query);
  const bool is_whole_kind = filter.parameters().size() == (query.viewer.empty() ? 0 : 1);
  const std::string key = cat(filter.sql(), '\n', query.viewer);
  const Count now = is_whole_kind ? GPUPROBE_TRY(revision()) : 0;
  if (is_whole_kind) {
    const std::lock_guard lock(counts_mutex_);
    if (std::exchange(counts_revision_, now) != now) counts_.clear();
    if (const auto known = counts_.find(key); known != counts_.end()) return known->second;
  }
  Count total = 0;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) -> Result<> {
    total =
        GPUPROBE_TRY(connection.number(cat("SELECT count(*)", filter.sql()), filter.parameters()));
    return {};
  }));
  const std::lock_guard lock(counts_mutex_);
  if (is_whole_kind && counts_revision_ == now) counts_[key] = total;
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

Result<> SqlStore::with_writer(const Stamp& stamp, const std::function<Result<>(Writer&)>& work) {
  Count revision = 0;
  Count parameters = 0;
  GPUPROBE_TRY(pool_.write([&](Connection& connection) -> Result<> {
    Writer writer(connection, stamp, GPUPROBE_TRY(read_counter(connection, "revision")));
    GPUPROBE_TRY(work(writer));
    revision = writer.revision();
    parameters = writer.parameters_revision();
    return {};
  }));
  any_change_.announce(revision);
  parameter_change_.announce(parameters);
  return {};
}

Result<Written> SqlStore::change(const Stamp& stamp,
                                 const std::function<Result<>(Writer&)>& changes) {
  Written written;
  GPUPROBE_TRY(with_writer(stamp, [&](Writer& writer) -> Result<> {
    GPUPROBE_TRY(changes(writer));
    written = GPUPROBE_TRY(writer.finish());
    return {};
  }));
  return written;
}

Result<Written> SqlStore::write(const Stamp& stamp,
                                const std::function<Result<>(Transaction&)>& changes) {
  return change(stamp, [&](Writer& writer) { return changes(writer); });
}

Result<std::vector<Change>> SqlStore::history(const std::string& owner, Count before, Count limit) {
  std::vector<Change> changes;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) -> Result<> {
    changes = GPUPROBE_TRY(read_history(connection, owner, before, limit));
    return {};
  }));
  return changes;
}

Result<Undone> SqlStore::undo(std::optional<Count> id, const Stamp& stamp,
                              const std::string& request_id) {
  Undone undone;
  GPUPROBE_TRY(with_writer(stamp, [&](Writer& writer) -> Result<> {
    undone = GPUPROBE_TRY(undo_change(writer, id, request_id));
    return {};
  }));
  return undone;
}

}  // namespace gpuprobe
