#include "server/sync/postgres.hpp"

#include <libpq-fe.h>
#include <poll.h>

#include <cstring>
#include <functional>

#include "core/base/try.hpp"
#include "io/file.hpp"

namespace gpuprobe {
namespace {

// It keeps no state in the server's session, which PgBouncer changes between transactions.
class PostgresConnection : public Connection {
 public:
  explicit PostgresConnection(std::chrono::milliseconds patience) : patience_(patience) {}

  Result<> open(const std::string& settings) {
    // An entry here would override its PG variable.
    const auto unless_set = [](const char* variable, const char* value) {
      return environment(variable) ? nullptr : value;
    };
    // Later entries win, so the settings can override these. Of several hosts, a standby is passed
    // over.
    const std::pair<const char*, const char*> entries[] = {
        {"connect_timeout", unless_set("PGCONNECT_TIMEOUT", "5")},
        {"target_session_attrs", unless_set("PGTARGETSESSIONATTRS", "primary")},
        {"tcp_user_timeout", "15000"},
        {"keepalives_idle", "10"},
        {"keepalives_interval", "5"},
        {"fallback_application_name", "gpuprobed"},
        {"dbname", settings.c_str()},
        {"client_encoding", "UTF8"},
        {nullptr, nullptr}};
    std::vector<const char*> names;
    std::vector<const char*> values;
    for (const auto& [name, value] : entries) {
      names.push_back(name);
      values.push_back(value);
    }
    handle_.reset(PQconnectdbParams(names.data(), values.data(), 1));
    if (lost() || PQsetnonblocking(handle_.get(), 1) != 0) return failure();
    // libpq would print them among the log's lines. Whatever matters also fails a statement.
    PQsetNoticeProcessor(
        handle_.get(), [](void*, const char*) {}, nullptr);
    return {};
  }

  Result<> run(const std::string& sql, const SqlValues& parameters,
               const RowHandler& on_row) override {
    constexpr Oid kBigint = 20;
    constexpr Oid kText = 25;
    std::vector<std::string> texts;
    std::vector<const char*> values;
    std::vector<Oid> types;
    texts.reserve(parameters.size());
    for (const SqlValue& parameter : parameters) {
      const std::string& text =
          texts.emplace_back(std::visit([](auto value) { return cat(value); }, parameter));
      if (text.find('\0') != std::string::npos)
        return invalid("PostgreSQL cannot store a NUL character");
      values.push_back(text.c_str());
      types.push_back(std::holds_alternative<std::int64_t>(parameter) ? kBigint : kText);
    }
    const Rows rows = GPUPROBE_TRY(with_lock_timeout([&] {
      return PQsendQueryParams(handle_.get(), sql.c_str(), static_cast<int>(values.size()),
                               types.data(), values.data(), nullptr, nullptr, 0);
    }));
    std::vector<std::string_view> columns(PQnfields(rows.get()));
    for (int row = 0; on_row && row < PQntuples(rows.get()); ++row) {
      for (int i = 0; i < std::ssize(columns); ++i) {
        columns[i] = {PQgetvalue(rows.get(), row, i),
                      static_cast<std::size_t>(PQgetlength(rows.get(), row, i))};
      }
      on_row(columns);
    }
    return {};
  }

  Result<Count> change(const std::string& sql, const SqlValues& parameters) override {
    return number(cat("WITH changed AS (", sql, " RETURNING 1) SELECT count(*) FROM changed"),
                  parameters);
  }

  Result<> run_script(const std::string& sql) override {
    GPUPROBE_TRY(await(PQsendQuery(handle_.get(), sql.c_str())));
    return {};
  }

  // One writer at a time, so that revisions commit in order and a reader never skips one. A hub
  // that hangs while it holds the lock loses it. A server may be set to acknowledge commits early.
  Result<> begin() override {
    return run_script(
        cat("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = ", lock_timeout(),
            "; SET LOCAL idle_in_transaction_session_timeout = '20s';"
            "SELECT set_config('synchronous_commit', 'local', true) WHERE "
            "current_setting('synchronous_commit') = 'off';"
            "SELECT pg_advisory_xact_lock(hashtext('gpuprobe'))"));
  }

  // to_regclass() would answer from a cache that an advisory lock does not refresh.
  Result<bool> has_table(const std::string& name) override {
    return GPUPROBE_TRY(number("SELECT count(*) FROM pg_tables WHERE tablename = $1 AND schemaname "
                               "= current_schema()",
                               {name})) > 0;
  }

  // PostgreSQL empties an unlogged table at a crash, and leaves its rows out of standbys and base
  // backups. A dump has them, but restoring it gives them another xmin.
  Result<Count> epoch() override {
    const std::string read = "SELECT value + xmin::text::bigint FROM epoch";
    const Count known = GPUPROBE_TRY(has_table("epoch")) ? GPUPROBE_TRY(number(read)) : 0;
    if (known != 0) return known;
    GPUPROBE_TRY(begin());
    GPUPROBE_TRY(run_script(
        "CREATE UNLOGGED TABLE IF NOT EXISTS epoch (value BIGINT PRIMARY KEY);"
        "INSERT INTO epoch SELECT random() * 1e15 WHERE NOT EXISTS (SELECT FROM epoch); COMMIT"));
    return number(read);
  }

  const char* byte_order() const override { return "\"C\""; }
  bool lost() const override { return was_ended_ || PQstatus(handle_.get()) != CONNECTION_OK; }

 private:
  using Rows = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  // The server gives up first, or its process would go on waiting after this one had left.
  Count lock_timeout() const { return patience_.count() * 9 / 10; }

  // Runs the statement that `send` sends. Outside a transaction it goes in one pipeline with the
  // setting, which makes the two a transaction of their own in a single round trip.
  Result<Rows> with_lock_timeout(const std::function<int()>& send) {
    PGconn* server = handle_.get();
    if (PQtransactionStatus(server) != PQTRANS_IDLE) return await(send());
    const std::string setting =
        cat("SELECT set_config('lock_timeout', '", lock_timeout(), "', true)");
    const bool sent =
        PQenterPipelineMode(server) != 0 &&
        PQsendQueryParams(server, setting.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) != 0 &&
        send() != 0 && PQpipelineSync(server) != 0;
    GPUPROBE_TRY(await(sent));
    Rows rows = GPUPROBE_TRY(await(sent));
    // The transaction commits at the end of the pipeline, which can still fail.
    GPUPROBE_TRY(await(sent));
    if (PQexitPipelineMode(server) == 0) return failure();
    return rows;
  }

  // The last result of what was just sent. PQexec() would wait for ever on a server that hangs.
  Result<Rows> await(int sent) {
    if (sent == 0) return failure();
    Rows last(nullptr, PQclear);
    for (PGconn* server = handle_.get();;) {
      const int unsent = PQflush(server);
      if (unsent < 0) return failure();
      if (unsent == 0 && PQisBusy(server) == 0) {
        Rows next(PQgetResult(server), PQclear);
        if (!next) break;
        last = std::move(next);
        if (PQresultStatus(last.get()) == PGRES_PIPELINE_SYNC) return last;
        continue;
      }
      pollfd watched{PQsocket(server), static_cast<short>(POLLIN | (unsent > 0 ? POLLOUT : 0))};
      if (poll(&watched, 1, static_cast<int>(patience_.count())) == 0)
        return unavailable("the server did not answer in ", patience_.count(), " ms");
      if (PQconsumeInput(server) == 0) return failure();
    }
    const ExecStatusType status = PQresultStatus(last.get());
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return last;
    const char* code = PQresultErrorField(last.get(), PG_DIAG_SQLSTATE);
    if (code == nullptr) return failure();
    const std::string_view state = code;
    // In a pipeline, libpq gives the server's last words before it notices that it has hung up.
    was_ended_ = state.starts_with("08") || state.starts_with("57P");
    std::string_view message = PQresultErrorMessage(last.get());
    // Class 22 is a value that it cannot hold, such as text that is not UTF-8.
    if (!state.starts_with("22")) return unavailable(take_line(message));
    return invalid("PostgreSQL cannot store it: ",
                   PQresultErrorField(last.get(), PG_DIAG_MESSAGE_PRIMARY));
  }

  Error failure() const {
    std::string_view message = PQerrorMessage(handle_.get());
    return unavailable(message.empty() ? "the connection was lost" : take_line(message));
  }

  const std::chrono::milliseconds patience_;
  bool was_ended_ = false;
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_{nullptr, PQfinish};
};

}  // namespace

Result<Database> postgres_database(const std::string& settings,
                                   std::chrono::milliseconds patience) {
  constexpr std::size_t kReaders = 7;
  // libpq's own message would quote the settings, password and all.
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(
      PQconninfoParse(settings.c_str(), nullptr), PQconninfoFree);
  if (!parsed)
    return invalid("GPUPROBE_POSTGRES is neither a postgresql:// URI nor key=value settings");
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    const std::string_view name = option->keyword;
    // A password with a bare '@' or '/' spills into these, which libpq's errors quote.
    const bool suspect =
        option->val != nullptr &&
        (name == "port"
             ? std::strspn(option->val, "0123456789,") != std::strlen(option->val)
             : (name == "host" || name == "dbname") && std::strchr(option->val, '@') != nullptr);
    if (suspect)
      return invalid("GPUPROBE_POSTGRES has a bad ", name,
                     "; percent-encode the password, or use PGPASSWORD");
  }
  const auto connect = [settings, patience](bool) -> Result<std::unique_ptr<Connection>> {
    auto connection = std::make_unique<PostgresConnection>(patience);
    GPUPROBE_TRY(connection->open(settings));
    return std::unique_ptr<Connection>(std::move(connection));
  };
  return Database{"PostgreSQL", connect, patience, kReaders};
}

}  // namespace gpuprobe
