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

static_assert(SQLITE_VERSION_NUMBER >= 3'024'000, "ON CONFLICT needs SQLite 3.24");

std::string_view bytes_of(sqlite3_value* value) {
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
  return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

// Two of PostgreSQL's functions. SQLite's own length() counts characters, and stops at a NUL.
void sql_octet_length(sqlite3_context* call, int, sqlite3_value** arguments) {
  sqlite3_result_int(call, sqlite3_value_bytes(arguments[0]));
}
void sql_strpos(sqlite3_context* call, int, sqlite3_value** arguments) {
  const std::string_view text = bytes_of(arguments[0]);
  const std::string_view part = bytes_of(arguments[1]);
  // Unlike find(), it takes linear time whatever the text.
  const void* found =
      text.empty() ? nullptr : memmem(text.data(), text.size(), part.data(), part.size());
  sqlite3_result_int64(call,
                       found == nullptr ? 0 : static_cast<const char*>(found) - text.data() + 1);
}

class SqliteConnection : public Connection {
 public:
  Result<> open(const std::string& path, std::chrono::milliseconds patience) {
    path_ = path;
    sqlite3* handle = nullptr;
    const int status = sqlite3_open_v2(path.c_str(), &handle,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    GPUPROBE_TRY(outcome(status));
    is_open_ = true;
    sqlite3_busy_timeout(handle, static_cast<int>(patience.count()));
    const auto define = [&](const char* name, int arguments, auto function) {
      return outcome(sqlite3_create_function(handle, name, arguments,
                                             SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, function,
                                             nullptr, nullptr));
    };
    GPUPROBE_TRY(define("octet_length", 1, sql_octet_length));
    GPUPROBE_TRY(define("strpos", 2, sql_strpos));
    // WAL mode is not used, since SQLite 3.40 has a reported fault there with two writing
    // processes. Pages of 16 KiB hold several kernels each. Sorting in memory needs no writable
    // disk. Writing a transaction's pages early locks readers out until it commits, so 64 MiB are
    // held back.
    return run_script(
        "PRAGMA page_size = 16384; PRAGMA synchronous = EXTRA; "
        "PRAGMA temp_store = MEMORY; PRAGMA cache_spill = -65536");
  }

  Result<> run(const std::string& sql, const SqlValues& parameters,
               const RowHandler& on_row) override {
    sqlite3_stmt* statement = GPUPROBE_TRY(prepared(sql));
    int place = 0;
    for (const SqlValue& parameter : parameters) {
      const auto* text = std::get_if<std::string_view>(&parameter);
      GPUPROBE_TRY(
          outcome(text == nullptr
                      ? sqlite3_bind_int64(statement, ++place, std::get<std::int64_t>(parameter))
                      : sqlite3_bind_text64(statement, ++place, text->empty() ? "" : text->data(),
                                            text->size(), SQLITE_STATIC, SQLITE_UTF8)));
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

  Result<Count> change(const std::string& sql, const SqlValues& parameters) override {
    GPUPROBE_TRY(run(sql, parameters, {}));
    return sqlite3_changes(handle_.get());
  }

  Result<> run_script(const std::string& sql) override {
    return outcome(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  Result<> begin() override { return run_script("BEGIN IMMEDIATE"); }

  const char* byte_order() const override { return "BINARY"; }

  // SQLite goes on reading a file that was deleted or replaced, and would take the new file's
  // journal for its own. One that was read-only when it was opened may be writable now.
  bool lost() const override {
    int moved = 0;
    sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved != 0 || found_read_only_;
  }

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

  Result<> outcome(int status) {
    if (status == SQLITE_OK || status == SQLITE_DONE) return {};
    const char* message = sqlite3_errmsg(handle_.get());
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) {
      return unavailable(message, "; it was left as it is: restore a backup, or move it aside");
    }
    if (status == SQLITE_BUSY) return unavailable(message, ": another process is using it");
    found_read_only_ = status == SQLITE_READONLY;
    const int detail = sqlite3_extended_errcode(handle_.get());
    if (detail == SQLITE_READONLY_DIRECTORY)
      return unavailable("its folder is read-only, and a write needs a journal there");
    if (detail == SQLITE_READONLY_ROLLBACK)
      return unavailable("it is read-only, and a write that was cut short must be rolled back");
    const int cause = status == SQLITE_IOERR || status == SQLITE_CANTOPEN ? system_cause() : 0;
    if (cause == ENOENT)
      return unavailable("cannot create its journal: its folder is full, or gone");
    return unavailable(message, cause != 0 ? cat(" (", std::strerror(cause), ')') : "");
  }

  // sqlite3_system_errno() misses a failed COMMIT. When a journal cannot be created, it has the
  // ENOENT of a second try at opening it.
  int system_cause() const {
    int cause = 0;
    if (is_open_) sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    if (cause == 0) cause = sqlite3_system_errno(handle_.get());
    return cause == ENOENT && access(path_.c_str(), W_OK) != 0 ? errno : cause;
  }

  std::string path_;
  std::unique_ptr<sqlite3, Closer<sqlite3_close>> handle_;
  std::unordered_map<std::string, std::unique_ptr<sqlite3_stmt, Closer<sqlite3_finalize>>>
      statements_;
  bool is_open_ = false;
  bool found_read_only_ = false;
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
  return {.name = path,
          .connect = [=](bool create) { return connect(path, patience, create); },
          .patience = patience,
          .commits_lock_out_readers = true};
}

}  // namespace gpuprobe
