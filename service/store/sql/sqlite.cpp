#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <unordered_map>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/locations.hpp"
#include "service/store/sql/database.hpp"

namespace gpuprobe {
namespace {

class SqliteConnection : public Connection {
 public:
  Result<> open(const std::string& path, std::chrono::milliseconds patience) {
    sqlite3* handle = nullptr;
    const int status = sqlite3_open_v2(path.c_str(), &handle,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    GPUPROBE_TRY(outcome(status));
    sqlite3_busy_timeout(handle, static_cast<int>(patience.count()));
    // The rollback journal stays: SQLite 3.40 has a reported WAL fault with two writing processes.
    return run_script("PRAGMA synchronous = EXTRA");
  }

  Result<> run(const std::string& sql, const SqlValues& parameters,
               const RowHandler& on_row) override {
    sqlite3_stmt* statement = GPUPROBE_TRY(prepared(sql));
    int place = 0;
    for (const SqlValue& parameter : parameters) {
      if (const auto* text = std::get_if<std::string_view>(&parameter)) {
        sqlite3_bind_text64(statement, ++place, text->empty() ? "" : text->data(), text->size(),
                            SQLITE_STATIC, SQLITE_UTF8);
      } else {
        sqlite3_bind_int64(statement, ++place, std::get<std::int64_t>(parameter));
      }
    }
    // A statement left open would block every writer.
    const std::unique_ptr<sqlite3_stmt, Closer<sqlite3_reset>> open(statement);
    std::vector<std::string_view> columns(sqlite3_column_count(statement));
    int status = SQLITE_OK;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
      for (int i = 0; i < std::ssize(columns); ++i) {
        const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, i));
        columns[i] = {text, static_cast<std::size_t>(sqlite3_column_bytes(statement, i))};
      }
      if (on_row) on_row(columns);
    }
    return outcome(status);
  }

  Result<> run_script(const std::string& sql) override {
    return outcome(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  Result<> begin() override { return run_script("BEGIN IMMEDIATE"); }

  const char* byte_order() const override { return "BINARY"; }

  Result<bool> has_table(const std::string& name) override {
    return GPUPROBE_TRY(number("SELECT count(*) FROM sqlite_master WHERE name = $1", {name})) > 0;
  }

 private:
  template <auto kClose>
  struct Closer {
    void operator()(auto* handle) const { kClose(handle); }
  };

  Result<sqlite3_stmt*> prepared(const std::string& sql) {
    constexpr std::size_t kMostKept = 64;
    if (const auto kept = statements_.find(sql); kept != statements_.end())
      return kept->second.get();
    if (statements_.size() == kMostKept) statements_.clear();
    sqlite3_stmt* statement = nullptr;
    GPUPROBE_TRY(outcome(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr)));
    statements_[sql].reset(statement);
    return statement;
  }

  Result<> outcome(int status) const {
    if (status == SQLITE_OK || status == SQLITE_DONE) return {};
    const char* message = sqlite3_errmsg(handle_.get());
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) {
      return unavailable(message, "; it was left as it is: restore a backup, or move it aside");
    }
    const int cause = sqlite3_system_errno(handle_.get());
    const bool has_cause = (status == SQLITE_IOERR || status == SQLITE_CANTOPEN) && cause != 0;
    return unavailable(message, has_cause ? cat(" (", std::strerror(cause), ')') : "");
  }

  std::unique_ptr<sqlite3, Closer<sqlite3_close>> handle_;
  std::unordered_map<std::string, std::unique_ptr<sqlite3_stmt, Closer<sqlite3_finalize>>>
      statements_;
};

Result<std::unique_ptr<Connection>> connect(const std::string& path,
                                            std::chrono::milliseconds patience, bool create) {
  if (access(path.c_str(), F_OK) != 0) {
    if (!create && (errno == ENOENT || errno == ENOTDIR)) return std::unique_ptr<Connection>();
    GPUPROBE_TRY(make_folder_for(path, 0700));
    // SQLite would let everyone read a new file. Closing a descriptor of it would drop this
    // process's locks, so none is opened.
    if (mknod(path.c_str(), S_IFREG | 0600, 0) != 0 && errno != EEXIST) {
      return system_error("cannot create it");
    }
  }
  auto connection = std::make_unique<SqliteConnection>();
  GPUPROBE_TRY(connection->open(path, patience));
  return std::unique_ptr<Connection>(std::move(connection));
}

}  // namespace

Database sqlite_database(const std::string& path, std::chrono::milliseconds patience) {
  return {path, [=](bool create) { return connect(path, patience, create); }};
}

}  // namespace gpuprobe
