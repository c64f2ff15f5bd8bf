// A program goes on launching through each fault of each kind of store. The library chooses its
// store once for each process, and CTest runs each test in a process of its own.
#include <cuda.h>
#include <gmock/gmock.h>
#include <sqlite3.h>

#include <csignal>
#include <gpuprobe/gpuprobe.hpp>

#include "io/file.hpp"
#include "tests/support/small_disk.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::ContainsRegex;

class Launching : public ::testing::TestWithParam<std::string> {
 protected:
  // Binds a kernel that is pinned to 96 threads.
  void start() {
    home.plug_in_h100();
    if (is_configured()) home.environment["GPUPROBE_ADDRESS"] = home.address();
    for (const auto& [name, value] : home.environment) setenv(name.c_str(), value.c_str(), 1);
    if (GetParam() != "NoDaemon") daemon = home.start_daemon({"--http", "off"});
    ASSERT_EQ(pin("96").status, 0);
    CUcontext context = nullptr;
    CUmodule module = nullptr;
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoad(&module, cubin_.c_str());
    cuModuleGetFunction(&function_, module, "plain");
    bound_ = bind();
  }

  bool is_configured() const { return GetParam() == "ConfiguredDaemon"; }
  std::string database() const { return home.path("gpuprobe.db"); }

  Outcome pin(const char* block) const {
    return home.gpuprobe({"params", "pin", cubin_, "plain", "--block", block});
  }
  void expect_refused_write(const char* cause) const {
    const std::string before = must(read_file(database(), kGiB));
    const Outcome refused = pin("160");
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, ContainsRegex(cause));
    EXPECT_TRUE(must(read_file(database(), kGiB)) == before);
  }

  // A new bind has the pin, or with a `cause` the model's answer and that reason.
  void expect_launches(const char* cause = nullptr) const {
    const BoundKernel fresh = bind();
    const LaunchConfig launch = must(fresh.configure({.elements = 5000}));
    EXPECT_EQ(launch.basis, cause != nullptr ? Basis::kModel : Basis::kPinned) << fresh.store();
    EXPECT_TRUE(fresh.check({.grid = launch.grid, .block = launch.block}));
    if (cause != nullptr) {
      EXPECT_THAT(fresh.store(), ContainsRegex(cat("^none: .*", cause)));
    }
    EXPECT_EQ(static_cast<bool>(bound_->refresh()), cause == nullptr);
    EXPECT_EQ(must(bound_->configure({.elements = 5000})).block.x, 96);
    EXPECT_TRUE(bound_->check({.block = 96}));
  }

  void expect_recovery() const {
    EXPECT_THAT(home.gpuprobe({"export"}).out, ::testing::HasSubstr("\"block\":96"));
    EXPECT_EQ(pin("160").status, 0);
  }

  // Its locks last as long as the result.
  std::shared_ptr<sqlite3> run_sql(const char* sql) const {
    sqlite3* connection = nullptr;
    sqlite3_open(database().c_str(), &connection);
    sqlite3_busy_timeout(connection, 30'000);
    EXPECT_EQ(sqlite3_exec(connection, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    return {connection, sqlite3_close};
  }

  Home home;
  std::unique_ptr<Process> daemon;

 private:
  BoundKernel bind() const { return must(gpuprobe::bind({function_, cubin_.c_str()})); }

  const std::string cubin_ = build_path("test-kernels/h100.cubin");
  CUfunction function_ = nullptr;
  std::optional<BoundKernel> bound_;
};

class LaunchingWithADaemon : public Launching {};

TEST_P(LaunchingWithADaemon, GoesOnWhenItIsKilled) {
  start();
  daemon->signal(SIGKILL);
  expect_launches(is_configured() ? "cannot reach the daemon" : nullptr);
  daemon = home.start_daemon();
  expect_launches();
  expect_recovery();
}

TEST_P(LaunchingWithADaemon, GoesOnWhenItIsSuspended) {
  start();
  daemon->signal(SIGSTOP);
  expect_launches(is_configured() ? "did not answer" : nullptr);
  daemon->signal(SIGCONT);
  expect_recovery();
}

TEST_P(Launching, GoesOnWithItsPinsWhileTheDiskIsFull) {
  SmallDisk::in_own_namespace([&] {
    const SmallDisk disk(home.path());
    start();
    disk.fill();
    expect_refused_write("gpuprobe.db: database or disk is full");
    expect_launches();
    disk.make_room();
    expect_recovery();
  });
}

TEST_P(Launching, GoesOnWithItsPinsWhileTheDiskIsReadOnly) {
  SmallDisk::in_own_namespace([&] {
    const SmallDisk disk(home.path());
    start();
    disk.make_read_only();
    expect_refused_write("gpuprobe.db: .*[Rr]ead-?only");
    expect_launches();
    disk.make_writable();
    expect_recovery();
  });
}

TEST_P(Launching, GoesOnWhileTheDatabaseIsCorrupt) {
  start();
  const std::string backup = must(read_file(database(), kGiB));
  home.write("gpuprobe.db", std::string(8192, 'x'));
  expect_launches("not a database");
  expect_refused_write("not a database");
  home.write("gpuprobe.db", backup);
  expect_launches();
  expect_recovery();
}

TEST_P(Launching, GoesOnWhenANewerVersionMigratesTheDatabase) {
  start();
  run_sql("UPDATE counters SET value = value + 100 WHERE name = 'schema'");
  expect_refused_write("a newer gpuprobe");
  // A connection that is already open may go on reading.
  expect_launches(daemon ? "a newer gpuprobe" : nullptr);
  run_sql("UPDATE counters SET value = value - 100 WHERE name = 'schema'");
  expect_recovery();
}

TEST_P(Launching, GoesOnWithItsPinsWhileWritersQueueForALock) {
  start();
  auto lock = run_sql("BEGIN IMMEDIATE");
  Process waiting({build_path("bin/gpuprobe"), "params", "add", source_path("examples/hvm.toml")},
                  home.environment);
  for (int i = 0; i < 20; ++i) {
    usleep(10'000);
    expect_launches();
  }
  EXPECT_TRUE(waiting.running());
  lock.reset();
  EXPECT_EQ(waiting.wait().status, 0);
  expect_recovery();
}

TEST_P(Launching, GoesOnWhileAWriterLocksReadersOut) {
  start();
  auto lock = run_sql("BEGIN EXCLUSIVE");
  expect_launches(is_configured() ? "did not answer" : "database is locked");
  lock.reset();
  expect_recovery();
}

const auto kNameOfStore = [](const auto& test) { return test.param; };
INSTANTIATE_TEST_SUITE_P(Faults, Launching,
                         ::testing::Values("ConfiguredDaemon", "OwnDaemon", "NoDaemon"),
                         kNameOfStore);
INSTANTIATE_TEST_SUITE_P(Faults, LaunchingWithADaemon,
                         ::testing::Values("ConfiguredDaemon", "OwnDaemon"), kNameOfStore);

}  // namespace
}  // namespace gpuprobe::testing
