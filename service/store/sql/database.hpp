#pragma once

#include <chrono>
#include <functional>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>
#include <memory>
#include <span>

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
  // Several statements without parameters.
  virtual Result<> run_script(const std::string& sql) = 0;
  // Starts a transaction that excludes every other writer.
  virtual Result<> begin() = 0;
  virtual Result<bool> has_table(const std::string& name) = 0;
  // The name of the collation that compares bytes.
  virtual const char* byte_order() const = 0;
  // The server went away, so a new connection may succeed where this one failed.
  virtual bool lost() const { return false; }

  // The first column of the last row, or 0 if there is none.
  Result<Count> number(const std::string& sql, const SqlValues& parameters = {});
};

struct Database {
  // For messages; holds no password.
  std::string name;
  // Gives null when there is no database yet and `create` is false.
  std::function<Result<std::unique_ptr<Connection>>(bool create)> connect;
  std::size_t most_connections = 1;
};

// `patience` is how long to wait for another process's lock.
Database sqlite_database(const std::string& path,
                         std::chrono::milliseconds patience = std::chrono::seconds(60));

// Applies the migrations in schema/ that the database lacks. Refuses one from a newer gpuprobe.
// Returns false, and writes nothing, when there are no tables yet and `create` is false.
Result<bool> migrate(Connection& connection, bool create);

Count to_count(std::string_view column);

}  // namespace gpuprobe
