#pragma once

#include <chrono>
#include <functional>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>
#include <memory>
#include <span>
#include <variant>

namespace gpuprobe {

using SqlValue = std::variant<std::int64_t, std::string_view>;
using SqlValues = std::vector<SqlValue>;
// A row's columns as text, valid during the call.
using Columns = std::span<const std::string_view>;
using RowHandler = std::function<void(Columns)>;

// One connection to SQLite or PostgreSQL. Not thread-safe.
class Connection {
 public:
  virtual ~Connection() = default;

  // One statement, whose parameters $1, $2, ... first appear in that order.
  virtual Result<> run(const std::string& sql, const SqlValues& parameters = {},
                       const RowHandler& on_row = {}) = 0;
  // One INSERT or UPDATE; returns how many rows it changed. With RETURNING, SQLite would keep a
  // journal for each statement, which more than doubles the time of a large write.
  virtual Result<Count> change(const std::string& sql, const SqlValues& parameters) = 0;
  // Several statements without parameters.
  virtual Result<> run_script(const std::string& sql) = 0;
  // Starts a transaction that excludes every other writer.
  virtual Result<> begin() = 0;
  virtual Result<bool> has_table(const std::string& name) = 0;
  // The name of the collation that compares bytes.
  virtual const char* byte_order() const = 0;
  // The server went away or the file was replaced, so only a new connection can succeed.
  virtual bool lost() const = 0;
  // It shuts others out for as long as it is open, so it must be closed after each use.
  virtual bool is_exclusive() const { return false; }
  // Changes when a server may have lost commits, as after a restore or a failover.
  virtual Result<Count> epoch() { return 0; }

  // The first column of the last row, or 0 if there is none.
  Result<Count> number(const std::string& sql, const SqlValues& parameters = {});
};

struct Database {
  // For messages; holds no password.
  std::string name;
  // Gives null when there is no database yet and `create` is false.
  std::function<Result<std::unique_ptr<Connection>>(bool create)> connect;
  // How long to wait for a lock, for a turn, or for a server.
  std::chrono::milliseconds patience;
  // Connections for reading. The pool has one more, for writing.
  std::size_t most_readers = 1;
  bool commits_lock_out_readers = false;
};

// A call may wait for a connection and then for a lock, and its client gives up after a minute.
constexpr std::chrono::seconds kDaemonPatience{25};

Database sqlite_database(const std::string& path,
                         std::chrono::milliseconds patience = kDaemonPatience);

// Refuses a database that a newer gpuprobe has migrated.
Result<Count> schema_version(Connection& connection);

// Applies the migrations in schema/ that the database lacks. Refuses one from a newer gpuprobe.
// Returns false, and writes nothing, when there are no tables yet and `create` is false.
Result<bool> migrate(Connection& connection, bool create);

Count to_count(std::string_view column);

}  // namespace gpuprobe
