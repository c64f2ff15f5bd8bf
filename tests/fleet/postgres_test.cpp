// What a hub assumes of libpq and its server.
#include "server/sync/postgres.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "service/store/keys.hpp"
#include "service/store/sql/sql_store.hpp"
#include "tests/fleet/servers.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

class OnPostgres : public ::testing::Test {
 protected:
  Database database(std::chrono::milliseconds patience = kDaemonPatience) const {
    return must(postgres_database(server.settings(), patience));
  }
  static Result<Written> put(Store& store, Record record) {
    record.key = key_of(record);
    return store.put({&record, 1}, stamp_now(""));
  }

  Postgres server;
};

TEST_F(OnPostgres, AServerThatHangsFailsTheCall) {
  const auto connection = must(database(std::chrono::milliseconds(500)).connect(true));
  const auto backend = static_cast<pid_t>(must(connection->number("SELECT pg_backend_pid()")));
  ASSERT_EQ(kill(backend, SIGSTOP), 0);
  // More than the socket holds, so that sending cannot end either.
  EXPECT_THAT(error_of(connection->run("SELECT $1", {std::string(8 << 20, 'x')})),
              HasSubstr("did not answer"));
  kill(backend, SIGCONT);
}

TEST_F(OnPostgres, AWriterThatKeepsTheLockFailsOnlyOtherWrites) {
  SqlStore patient(database());
  must(put(patient, ban(32)));
  auto holder = must(database().connect(true));
  must(holder->begin());
  SqlStore store(database(std::chrono::seconds(1)));
  EXPECT_THAT(error_of(put(store, ban(64))),
              ::testing::ContainsRegex("lock timeout|did not answer"));
  EXPECT_EQ(must(store.count({})), 1);
  holder.reset();
  must(put(store, ban(64)));
}

TEST_F(OnPostgres, TheServerEndsEveryWaitForALockAndItsSessionKeepsNoSetting) {
  SqlStore store(database(std::chrono::seconds(2)));
  must(put(store, ban(32)));
  const auto holder = must(database().connect(true));
  must(holder->begin());
  must(holder->run("LOCK TABLE records"));
  EXPECT_THAT(error_of(store.count({})), HasSubstr("lock timeout"));
  EXPECT_THAT(error_of(put(store, ban(64))), HasSubstr("lock timeout"));
  must(holder->run("COMMIT"));
  EXPECT_EQ(must(store.count({})), 1);
  must(holder->number("SELECT 1"));
  // A script is sent as it is, so it sees the session's own settings. PgBouncer sets two.
  must(holder->run_script(
      "DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM pg_settings WHERE source = 'session' "
      "AND name NOT IN ('application_name', 'client_encoding'));"
      "ASSERT NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory');"
      "ASSERT NOT EXISTS (SELECT FROM pg_prepared_statements); END $$"));
}

TEST_F(OnPostgres, AnAcknowledgedWriteOutlivesACrashOfAServerThatCommitsLazily) {
  server.run_sql("ALTER SYSTEM SET synchronous_commit = off");
  server.run_sql("ALTER SYSTEM SET wal_writer_delay = '10s'");
  server.stop();
  server.start();
  SqlStore store(database());
  must(put(store, ban(64)));
  ::testing::internal::CaptureStderr();
  server.stop();
  server.start();
  EXPECT_EQ(must(store.count({})), 1);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "") << "libpq prints notices by default";
}

TEST_F(OnPostgres, ItsIdentityOutlastsACleanRestartButNotACrash) {
  SqlStore store(database());
  must(put(store, ban(64)));
  const Count first = must(store.identity());
  server.stop(SIGINT);
  server.start();
  EXPECT_EQ(must(store.identity()), first);
  server.stop();
  server.start();
  EXPECT_NE(must(store.identity()), first);
}

TEST_F(OnPostgres, TextThatItCannotHoldIsTheCallersFault) {
  SqlStore store(database());
  for (const std::string& name : {std::string("a\0b", 3), std::string("a\xff")}) {
    const Result<Written> refused = put(store, ban(64, name));
    ASSERT_FALSE(refused);
    EXPECT_EQ(refused.error().kind, ErrorKind::kInvalid) << refused.error().message;
  }
  EXPECT_EQ(must(put(store, ban(64, "é"))).changed, 1);
}

}  // namespace
}  // namespace gpuprobe::testing
