#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <unordered_map>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/file_system.hpp"
#include "io/locations.hpp"
#include "service/store/sql/database.hpp"
#include "service/store/sql/host_lock.hpp"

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

void revalidate_with_folder(const std::filesystem::path& file) {
  revalidate(file.parent_path());
  revalidate(file);
}

// The name of SQLite's usual VFS, with one change. NFS remembers for a minute that a file does not
// exist, so SQLite would miss the journal of a host that crashed, and read its half-made write.
const char* vfs_for_shared_folders() {
  static sqlite3_vfs* const usual = sqlite3_vfs_find(nullptr);
  static sqlite3_vfs changed = *usual;
  static const char* const name = [] {
    changed.zName = "gpuprobe-shared";
    changed.xAccess = [](sqlite3_vfs*, const char* path, int flags, int* answer) {
      revalidate_with_folder(path);
      return usual->xAccess(usual, path, flags, answer);
    };
    sqlite3_vfs_register(&changed, /*makeDflt=*/0);
    return changed.zName;
  }();
  return name;
}

bool has_lock_folder(const std::string& path) {
  return access(HostLock::folder_of(path).c_str(), F_OK) == 0;
}

class SqliteConnection : public Connection {
 public:
  Result<> open(const std::string& path, std::chrono::milliseconds patience, bool to_write) {
    path_ = path;
    const Sharing sharing = sharing_of(path);
    needs_lock_ = sharing == Sharing::kWithoutLocks || has_lock_folder(path);
    if (needs_lock_) {
      lock_ = GPUPROBE_TRY(HostLock::take(path, patience));
      if (!lock_ && to_write)
        return unavailable(system_error(cat("cannot lock ", HostLock::folder_of(path))).message);
      revalidate_with_folder(path);
    }
    // Without the lock it must not even roll a journal back, which may be a live writer's.
    GPUPROBE_TRY(start(path, needs_lock_ && !lock_ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE,
                       sharing == Sharing::kOneHost ? nullptr : vfs_for_shared_folders()));
    sqlite3_busy_timeout(handle_.get(), static_cast<int>(patience.count()));
    if (lock_) {
      const auto has_lost = [](void* lock) -> int {
        return !static_cast<HostLock*>(lock)->is_held();
      };
      sqlite3_commit_hook(handle_.get(), has_lost, lock_.get());
    }
    // WAL mode is not used. It needs memory that all processes share, which hosts on NFS lack.
    // Pages of 16 KiB hold several kernels each. Writing a transaction's pages early locks readers
    // out until it commits, so 64 MiB are held back.
    return run_script(
        "PRAGMA page_size = 16384; PRAGMA synchronous = EXTRA; PRAGMA cache_spill = -65536");
  }

  // For reading a database of an older schema that cannot be migrated on its disk.
  Result<> open_migrated_copy(SqliteConnection& file) {
    path_ = file.path_;
    copied_version_ = file_version(path_);
    GPUPROBE_TRY(start(":memory:", SQLITE_OPEN_READWRITE, nullptr));
    if (sqlite3_get_autocommit(file.handle_.get()) == 0) GPUPROBE_TRY(file.run_script("ROLLBACK"));
    sqlite3_backup* copy = sqlite3_backup_init(handle_.get(), "main", file.handle_.get(), "main");
    if (copy == nullptr) return outcome(sqlite3_errcode(handle_.get()));
    const int status = sqlite3_backup_step(copy, -1);
    sqlite3_backup_finish(copy);
    GPUPROBE_TRY(outcome(status));
    GPUPROBE_TRY(migrate(*this, false));
    // A write then fails as on a read-only file, and the pool tries it on the file itself.
    return run_script("PRAGMA query_only = ON");
  }

  bool could_not_write() const { return could_not_write_; }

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
    if (copied_version_) return found_read_only_ || copied_version_ != file_version(path_);
    int moved = 0;
    sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved != 0 || found_read_only_ || (!needs_lock_ && has_lock_folder(path_));
  }

  bool is_exclusive() const override { return needs_lock_; }

  Result<bool> has_table(const std::string& name) override {
    return GPUPROBE_TRY(number("SELECT count(*) FROM sqlite_master WHERE name = $1", {name})) > 0;
  }

 private:
  template <auto kClose>
  struct Closer {
    void operator()(auto* handle) const { kClose(handle); }
  };

  Result<> start(const std::string& file, int mode, const char* vfs) {
    sqlite3* handle = nullptr;
    const int status = sqlite3_open_v2(file.c_str(), &handle, mode | SQLITE_OPEN_NOMUTEX, vfs);
    handle_.reset(handle);
    GPUPROBE_TRY(outcome(status));
    is_open_ = true;
    const auto define = [&](const char* name, int arguments, auto function) {
      return outcome(sqlite3_create_function(handle, name, arguments,
                                             SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, function,
                                             nullptr, nullptr));
    };
    GPUPROBE_TRY(define("octet_length", 1, sql_octet_length));
    GPUPROBE_TRY(define("strpos", 2, sql_strpos));
    // Sorting in memory needs no writable disk.
    return run_script("PRAGMA temp_store = MEMORY");
  }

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
    could_not_write_ = found_read_only_ || status == SQLITE_FULL || status == SQLITE_CANTOPEN ||
                       status == SQLITE_IOERR;
    const int detail = sqlite3_extended_errcode(handle_.get());
    if (detail == SQLITE_CONSTRAINT_COMMITHOOK)
      return unavailable(
          "the write took so long that another host took the lock; nothing is stored");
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
  // It is released after the file is closed.
  std::unique_ptr<HostLock> lock_;
  bool needs_lock_ = false;
  // Set if this is a copy in memory.
  std::optional<std::string> copied_version_;
  std::unique_ptr<sqlite3, Closer<sqlite3_close>> handle_;
  std::unordered_map<std::string, std::unique_ptr<sqlite3_stmt, Closer<sqlite3_finalize>>>
      statements_;
  bool is_open_ = false;
  bool found_read_only_ = false;
  bool could_not_write_ = false;
};

void revalidate_folders_of(const std::string& path) {
  for (std::size_t end = path.find('/', 1); end != path.npos; end = path.find('/', end + 1))
    revalidate(path.substr(0, end));
}

Result<std::unique_ptr<Connection>> connect(const std::string& path,
                                            std::chrono::milliseconds patience, bool create) {
  // Another host may have created it a moment ago.
  if (access(path.c_str(), F_OK) != 0) revalidate_folders_of(path);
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
  GPUPROBE_TRY(connection->open(path, patience, create));
  const Result<bool> migrated = create ? Result<bool>(true) : migrate(*connection, false);
  if (migrated) return std::unique_ptr<Connection>(std::move(connection));
  if (!connection->could_not_write()) return migrated.error();
  auto copy = std::make_unique<SqliteConnection>();
  if (!copy->open_migrated_copy(*connection)) return migrated.error();
  return std::unique_ptr<Connection>(std::move(copy));
}

}  // namespace

Database sqlite_database(const std::string& path, std::chrono::milliseconds patience) {
  return {.name = path,
          .connect = [=](bool create) { return connect(path, patience, create); },
          .patience = patience,
          .commits_lock_out_readers = true};
}

}  // namespace gpuprobe
