#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "client/connect.hpp"
#include "io/file.hpp"
#include "io/records_file.hpp"
#include "service/store/sql/sql_store.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

Record numbered_kernel(Count number, std::size_t padding = 0) {
  return {.kernel = Kernel{
              .name = cat("k", number), .demangled = std::string(padding, 'x'), .id = cat(number)}};
}

Outcome import_kernel(const Home& home, Count number, std::size_t padding = 0) {
  const std::vector records{numbered_kernel(number, padding)};
  return home.gpuprobe({"import", home.write(cat(number, ".json"), write_records(records))});
}

std::set<std::string> stored_keys(const Home& home) {
  std::set<std::string> keys;
  for (const Record& record : must(SqlStore(sqlite_database(home.path("gpuprobe.db"))).find({})))
    keys.insert(record.key);
  return keys;
}

void run_sql(const Home& home, const std::string& sql) {
  must(must(sqlite_database(home.path("gpuprobe.db")).connect(true))->run_script(sql));
}

// KILLS=1000 makes it the long run.
TEST(Faults, NothingAcknowledgedIsLostWhenTheDaemonIsKilledDuringWrites) {
  const Home home;
  std::mt19937 random(4);
  std::vector<std::string> acknowledged;
  Count next = 0;
  for (int round = std::stoi(environment("KILLS").value_or("25")); round > 0; --round) {
    const auto daemon = home.start_daemon({"--http", "off"});
    const auto api = connect({.address = home.address()});
    const auto put_pair = [&] {
      next += 2;
      const auto stored =
          api->call(PutRequest{{numbered_kernel(next), numbered_kernel(next + 1, 9000)}});
      if (stored) acknowledged.insert(acknowledged.end(), stored->keys.begin(), stored->keys.end());
      return static_cast<bool>(stored);
    };
    ASSERT_TRUE(put_pair());
    std::thread writer([&] {
      while (put_pair()) {
      }
    });
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 15000));
    daemon->signal(SIGKILL);
    writer.join();
  }
  const std::set<std::string> keys = stored_keys(home);
  for (const std::string& key : acknowledged) ASSERT_TRUE(keys.contains(key)) << key;
  for (Count number = 0; number <= next; number += 2) {
    ASSERT_EQ(keys.contains(cat("kernel/", number)), keys.contains(cat("kernel/", number + 1)));
  }
}

TEST(Faults, ProcessesThatWriteAtOnceLoseNothing) {
  const Home home;
  std::vector<std::jthread> writers;
  for (int writer = 0; writer < 4; ++writer) {
    writers.emplace_back([&home, writer] {
      for (int i = 0; i < 10; ++i) EXPECT_EQ(import_kernel(home, 100 * writer + i).status, 0);
    });
  }
  writers.clear();
  EXPECT_EQ(stored_keys(home).size(), 40);
}

TEST(Faults, AWriteThatDoesNotFitIsRefusedWholeAndTheDaemonGoesOn) {
  const Home home;
  const auto daemon = home.start_daemon();
  ASSERT_EQ(import_kernel(home, 1).status, 0);
  const rlimit full{128 * kKiB, RLIM_INFINITY};
  ASSERT_EQ(prlimit(daemon->pid(), RLIMIT_FSIZE, &full, nullptr), 0);
  const Outcome refused = import_kernel(home, 2, kMiB);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, ::testing::ContainsRegex("gpuprobe.db: .*(full|too large)"));
  EXPECT_EQ(import_kernel(home, 3).status, 0);
  EXPECT_THAT(stored_keys(home), ::testing::ElementsAre("kernel/1", "kernel/3"));
}

TEST(Faults, ACorruptDatabaseOrANewerOneIsNamedAndLeftAlone) {
  const Home home;
  ASSERT_EQ(import_kernel(home, 1).status, 0);
  run_sql(home, "UPDATE counters SET value = 99 WHERE name = 'schema'");
  const std::string newer = must(read_file(home.path("gpuprobe.db"), kGiB));
  for (const auto& [content, cause] :
       {std::pair{newer, "a newer gpuprobe"}, {std::string(8192, 'x'), "not a database"}}) {
    home.write("gpuprobe.db", content);
    for (const Outcome& outcome :
         {import_kernel(home, 2), run({build_path("bin/gpuprobed")}, home.environment)}) {
      EXPECT_EQ(outcome.status, 2);
      EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
    EXPECT_EQ(must(read_file(home.path("gpuprobe.db"), kGiB)), content);
  }
}

TEST(Faults, AReadOnlyDatabaseStillAnswers) {
  const Home home;
  ASSERT_EQ(import_kernel(home, 1).status, 0);
  const std::vector records{numbered_kernel(2)};
  const std::string file = home.write("2.json", write_records(records));
  chmod(home.path("gpuprobe.db").c_str(), 0400);
  const auto unprivileged = [&](const Arguments& arguments) {
    Arguments command{build_path("bin/gpuprobe")};
    if (geteuid() == 0)
      command.insert(command.begin(), {"setpriv", "--bounding-set=-dac_override"});
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run(command, home.environment);
  };
  EXPECT_THAT(unprivileged({"export"}).out, HasSubstr("\"k1\""));
  EXPECT_THAT(unprivileged({"import", file}).err, HasSubstr("readonly"));
}

TEST(Faults, TheDatabaseOfEverySchemaVersionOpensWhole) {
  const Home home;
  run_sql(home, must(read_text(source_path("tests/fixtures/store/schema-1.sql"), kMiB)));
  const std::string expected =
      must(read_text(source_path("tests/fixtures/store/schema-1.json"), kMiB));
  EXPECT_EQ(write_records(must(read_records(home.gpuprobe({"export"}).out))),
            write_records(must(read_records(expected))));
  const std::set<std::string> keys = stored_keys(home);
  EXPECT_EQ(home.gpuprobe({"import", source_path("tests/fixtures/store/schema-1.json")}).status, 0);
  EXPECT_EQ(stored_keys(home), keys)
      << "a record's key has changed, so importing it would double it";
}

}  // namespace
}  // namespace gpuprobe::testing
