#include "server/sync/postgres.hpp"

#include <libpq-fe.h>

#include <cstring>

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

class PostgresConnection : public Connection {
 public:
  Result<> open(const std::string& settings) {
    // Later entries win, so the settings can override these. They bound the wait for a lost server.
    const std::array<const char*, 7> names{"connect_timeout",
                                           "tcp_user_timeout",
                                           "keepalives_idle",
                                           "client_encoding",
                                           "application_name",
                                           "dbname",
                                           nullptr};
    const std::array<const char*, 7> values{"5",         "15000",          "10",   "UTF8",
                                            "gpuprobed", settings.c_str(), nullptr};
    handle_.reset(PQconnectdbParams(names.data(), values.data(), 1));
    return lost() ? failure() : Result<>{};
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
    const Rows rows(PQexecParams(handle_.get(), sql.c_str(), static_cast<int>(values.size()),
                                 types.data(), values.data(), nullptr, nullptr, 0),
                    PQclear);
    GPUPROBE_TRY(outcome(rows));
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

  Result<> run_script(const std::string& sql) override {
    return outcome({PQexec(handle_.get(), sql.c_str()), PQclear});
  }

  // One writer at a time, so that revisions commit in order and a reader never skips one. A hub
  // that hangs while it holds the lock loses it.
  Result<> begin() override {
    return run_script(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = "
        "'20s';"
        "SELECT pg_advisory_xact_lock(hashtext('gpuprobe'))");
  }

  // to_regclass() would answer from a cache that an advisory lock does not refresh.
  Result<bool> has_table(const std::string& name) override {
    return GPUPROBE_TRY(number("SELECT count(*) FROM pg_tables WHERE tablename = $1 AND schemaname "
                               "= current_schema()",
                               {name})) > 0;
  }

  const char* byte_order() const override { return "\"C\""; }
  bool lost() const override { return PQstatus(handle_.get()) != CONNECTION_OK; }

 private:
  using Rows = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  Result<> outcome(const Rows& rows) const {
    const ExecStatusType status = PQresultStatus(rows.get());
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ? Result<>{} : failure();
  }

  Error failure() const {
    std::string_view message = PQerrorMessage(handle_.get());
    return unavailable(take_line(message));
  }

  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_{nullptr, PQfinish};
};

}  // namespace

Result<Database> postgres_database(const std::string& settings) {
  constexpr std::size_t kConnections = 8;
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
  const auto connect = [settings](bool) -> Result<std::unique_ptr<Connection>> {
    auto connection = std::make_unique<PostgresConnection>();
    GPUPROBE_TRY(connection->open(settings));
    return std::unique_ptr<Connection>(std::move(connection));
  };
  return Database{"PostgreSQL", connect, kConnections};
}

}  // namespace gpuprobe
