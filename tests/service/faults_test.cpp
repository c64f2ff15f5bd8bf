#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <random>
#include <thread>

#include "client/connect.hpp"
#include "io/file.hpp"
#include "tests/service/stored_kernels.hpp"
#include "tests/support/small_disk.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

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
  const rlimit full{512 * kKiB, RLIM_INFINITY};
  ASSERT_EQ(prlimit(daemon->pid(), RLIMIT_FSIZE, &full, nullptr), 0);
  const Outcome refused = import_kernel(home, 2, kMiB);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, ::testing::ContainsRegex("gpuprobe.db: .*(full|too large)"));
  EXPECT_EQ(import_kernel(home, 3).status, 0);
  EXPECT_THAT(stored_keys(home), ::testing::ElementsAre("kernel/1", "kernel/3"));
}

TEST(Faults, ADaemonStartsOnAFullDiskAndStoresOnceThereIsRoom) {
  SmallDisk::in_own_namespace([] {
    Home home;
    const SmallDisk disk(home.path());
    home.plug_in_h100();
    disk.fill();
    const auto daemon = home.start_daemon();
    const auto api = connect({.address = home.address()});
    EXPECT_EQ(must(api->call(DevicesRequest{})).devices.size(), 1);
    EXPECT_THAT(error_of(api->call(PutRequest{{numbered_kernel(1)}})), HasSubstr("disk is full"));
    disk.make_room();
    must(api->call(PutRequest{{numbered_kernel(2)}}));
    // This one runs out of room part of the way through.
    EXPECT_THAT(error_of(api->call(PutRequest{{numbered_kernel(3), numbered_kernel(4, 9 * kMiB),
                                               numbered_kernel(5, 9 * kMiB)}})),
                HasSubstr("disk is full"));
    must(api->call(PutRequest{{numbered_kernel(6)}}));
    EXPECT_THAT(stored_keys(home), ::testing::IsSupersetOf({"kernel/2", "kernel/6"}));
    EXPECT_EQ(must(api->call(ListRequest{RecordKind::kKernel})).total, 2);
    daemon->signal(SIGHUP);
    EXPECT_TRUE(eventually([&] { return stored_keys(home).size() == 3; })) << "the GPU";
  });
}

TEST(Faults, AnExportToAFullDiskLeavesTheOldFileWhole) {
  SmallDisk::in_own_namespace([] {
    const Home home;
    const Scratch backups;
    const SmallDisk disk(backups.path());
    const std::string file = backups.path("export.json");
    ASSERT_EQ(import_kernel(home, 1).status, 0);
    ASSERT_EQ(home.gpuprobe({"export", file}).status, 0);
    const std::string old = must(read_file(file, kMiB));
    ASSERT_EQ(import_kernel(home, 2, 64 * kKiB).status, 0);
    ASSERT_EQ(run({"ln", "-s", file, home.path("link")}).status, 0);
    disk.fill();
    const Arguments redirected{"sh", "-c", "$0 export > $1.new", build_path("bin/gpuprobe"), file};
    for (const Outcome& refused :
         {home.gpuprobe({"export", file}), home.gpuprobe({"export", home.path("link")}),
          run(redirected, home.environment)}) {
      EXPECT_EQ(refused.status, 2);
      EXPECT_THAT(refused.err, HasSubstr("No space left"));
    }
    EXPECT_EQ(must(read_file(file, kMiB)), old);
    EXPECT_EQ(run({"ls", backups.path()}).out, "export.json\nexport.json.new\nfiller\n");
  });
}

TEST(Faults, ALargeAnswerNeedsNoRoomForTemporaryFiles) {
  SmallDisk::in_own_namespace([] {
    Home home;
    const Scratch temporary;
    const SmallDisk disk(temporary.path());
    disk.fill();
    home.environment["SQLITE_TMPDIR"] = temporary.path();
    const auto daemon = home.start_daemon();
    const auto api = connect({.address = home.address()});
    PutRequest request;
    for (Count i = 0; i < 8; ++i) request.records.push_back(numbered_kernel(i, kMiB));
    const ListRequest by_key{.keys = must(api->call(request)).keys};
    EXPECT_EQ(must(api->call(by_key)).records.size(), 8);
  });
}

TEST(Faults, ADaemonFollowsItsDatabaseWhenItIsReplacedOrDeleted) {
  const Home home;
  const auto daemon = home.start_daemon();
  const auto api = connect({.address = home.address()});
  must(api->call(PutRequest{{numbered_kernel(1)}}));
  const std::string backup = must(read_file(home.path("gpuprobe.db"), kGiB));
  must(api->call(PutRequest{{numbered_kernel(2), numbered_kernel(3)}}));
  home.write("gpuprobe.db", backup);
  EXPECT_EQ(must(api->call(ListRequest{})).total, 1);
  const Count seen = must(api->call(WatchRequest{.wait_ms = 1000})).revision;
  must(api->call(PutRequest{{numbered_kernel(4)}}));
  EXPECT_EQ(must(api->call(WatchRequest{.after_revision = seen, .wait_ms = 1000})).records.size(),
            1);
  unlink(home.path("gpuprobe.db").c_str());
  EXPECT_EQ(must(api->call(ListRequest{})).total, 0);
  must(api->call(PutRequest{{numbered_kernel(5)}}));
  EXPECT_THAT(stored_keys(home), ::testing::ElementsAre("kernel/5"));
}

TEST(Faults, ASuspendedDaemonNeverWakesToOverwriteALaterWrite) {
  const Home home;
  setenv("GPUPROBE_HOME", home.path().c_str(), 1);
  const auto daemon = home.start_daemon();
  const auto api = connect({.deadline = std::chrono::seconds(1)});
  ASSERT_TRUE(eventually(
      [&] { return must(api->call(StatusRequest{})).store != home.path("gpuprobe.db"); }));
  daemon->signal(SIGSTOP);
  // The first goes to the daemon on the open connection, and the second never does.
  EXPECT_THAT(error_of(api->call(PutRequest{{numbered_kernel(1)}})),
              HasSubstr("may yet make the change"));
  EXPECT_EQ(must(api->call(PutRequest{{numbered_kernel(2, 1)}})).store, home.path("gpuprobe.db"));
  const Record later = numbered_kernel(2, 2);
  must(SqlStore(sqlite_database(home.path("gpuprobe.db")))
           .put(std::vector{Record{.key = "kernel/2", .kernel = later.kernel}}, stamp_now("")));
  daemon->signal(SIGCONT);
  must(connect({.address = home.address()})->call(PutRequest{{numbered_kernel(3)}}));
  daemon->signal(SIGTERM);
  daemon->wait();
  EXPECT_EQ(must(api->call(ListRequest{.keys = {"kernel/2"}})).records.at(0).kernel->demangled,
            "xx");
  unsetenv("GPUPROBE_HOME");
}

TEST(Faults, CallsThatQueueForALockAllEndAndNameIt) {
  const Home home;
  ASSERT_EQ(import_kernel(home, 1).status, 0);
  const auto holder = must(sqlite_database(home.path("gpuprobe.db")).connect(true));
  must(holder->begin());
  SqlStore store(sqlite_database(home.path("gpuprobe.db"), std::chrono::milliseconds(100)));
  std::vector<std::jthread> writers(8);
  for (std::jthread& writer : writers)
    writer =
        std::jthread([&] { EXPECT_THAT(error_of(store.put({}, {})), HasSubstr("is locked")); });
  writers.clear();
  must(holder->run("ROLLBACK"));
  must(store.put({}, {}));
}

TEST(Faults, ALargeWriteLocksNoReaderOutUntilItCommits) {
  const Home home;
  ASSERT_EQ(import_kernel(home, 1).status, 0);
  const auto writer = must(sqlite_database(home.path("gpuprobe.db")).connect(true));
  must(writer->begin());
  must(writer->run("UPDATE records SET title = $1", {std::string(16 * kMiB, 'x')}));
  SqlStore reader(sqlite_database(home.path("gpuprobe.db"), std::chrono::milliseconds(1)));
  EXPECT_EQ(must(reader.count({})), 1);
}

TEST(Faults, ACorruptDatabaseOrANewerOneIsNamedAndLeftAlone) {
  const Home home;
  ASSERT_EQ(import_kernel(home, 1).status, 0);
  run_sql(home, "UPDATE counters SET value = 99 WHERE name = 'schema'");
  const std::string newer = must(read_file(home.path("gpuprobe.db"), kGiB));
  run_sql(home, "UPDATE counters SET value = -9 WHERE name = 'schema'");
  const std::string damaged = must(read_file(home.path("gpuprobe.db"), kGiB));
  for (const auto& [content, cause] : {std::pair{newer, "a newer gpuprobe"},
                                       {damaged, "damaged"},
                                       {newer.substr(0, 6000), "malformed"},
                                       {std::string(8192, 'x'), "not a database"}}) {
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

}  // namespace
}  // namespace gpuprobe::testing
