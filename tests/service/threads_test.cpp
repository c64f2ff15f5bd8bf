// A slow call holds up no other, and the daemon's threads are bounded.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <gpuprobe/types/check.hpp>
#include <gpuprobe/types/suggest.hpp>
#include <thread>

#include "client/connect.hpp"
#include "server/call_threads.hpp"
#include "tests/service/stored_kernels.hpp"

namespace gpuprobe::testing {
namespace {

CheckRequest check_on(const std::string& gpu, std::size_t launches = 1) {
  return {.gpus = {{.name = gpu}},
          .kernels = {{.name = "k", .registers = 32}},
          .launches = std::vector(launches, Launch{.kernel = "k", .block = Dim3{64}})};
}

// A daemon whose database another process has locked, so that every call that uses it waits.
class LockedDatabase : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(import_kernel(home_, 1).status, 0);
    daemon_ = home_.start_daemon({"--http", "off"});
    // This waits for the first probe, whose writes would compete for the lock.
    must(api()->call(DevicesRequest{}));
    idle_threads_ = daemon_threads();
    lock_ = must(sqlite_database(home_.path("gpuprobe.db")).connect(true));
  }
  void TearDown() override { finish_slow_calls(); }

  std::shared_ptr<Api> api() const {
    return connect({.address = home_.address(), .deadline = std::chrono::seconds(60)});
  }

  std::size_t daemon_threads() const {
    return std::ranges::distance(
        std::filesystem::directory_iterator(cat("/proc/", daemon_->pid(), "/task")));
  }

  // Returns once the daemon has a thread for each, or for `most` of them.
  template <class Request>
  void start_slow_calls(const Request& request, std::size_t count, std::size_t most) {
    for (std::size_t i = 0; i < count; ++i) {
      callers_.emplace_back([this, request] {
        EXPECT_EQ(error_of(api()->call(request)), "no error");
        ++finished_;
      });
    }
    ASSERT_TRUE(eventually([&] { return daemon_threads() >= idle_threads_ + most - 1; }));
  }

  void finish_slow_calls() {
    lock_.reset();
    callers_.clear();
  }

  Home home_;
  std::unique_ptr<Process> daemon_;
  std::unique_ptr<Connection> lock_;
  std::size_t idle_threads_ = 0;
  std::vector<std::jthread> callers_;
  std::atomic<std::size_t> finished_ = 0;
};

TEST_F(LockedDatabase, ChecksThatWaitForItHoldUpNoneThatDoNot) {
  must(lock_->run("BEGIN EXCLUSIVE"));
  start_slow_calls(check_on("3060"), 20, 20);
  EXPECT_EQ(must(api()->call(check_on("sm_86"))).results.size(), 1);
  EXPECT_EQ(must(api()->call(check_on("sm_86", 1000))).results.size(), 1000);
  EXPECT_EQ(must(api()->call(DevicesRequest{{{.name = "sm_86"}}})).devices.size(), 1);
  EXPECT_EQ(finished_, 0);
}

TEST_F(LockedDatabase, WritesThatWaitForItHoldUpNoQuestion) {
  must(lock_->begin());
  start_slow_calls(PutRequest{{numbered_kernel(2)}}, CallThreads::kMostQuestions + 10,
                   CallThreads::kMostWrites);
  EXPECT_EQ(must(api()->call(ListRequest{})).total, 1);
  EXPECT_EQ(finished_, 0);
}

TEST_F(LockedDatabase, CallsPastTheBoundOnThreadsWaitAndAreAllAnswered) {
  constexpr std::size_t kCalls = 2 * CallThreads::kMostQuestions;
  // gRPC starts a few threads of its own when it is busy.
  constexpr std::size_t kGrpcThreads = 40;
  must(lock_->run("BEGIN EXCLUSIVE"));
  start_slow_calls(BindRequest{"k"}, kCalls, CallThreads::kMostQuestions);
  for (int i = 0; i < 200; ++i) must(api()->call(check_on("sm_86")));
  EXPECT_EQ(finished_, 0);
  EXPECT_LT(daemon_threads(), idle_threads_ + CallThreads::kMostQuestions + kGrpcThreads);
  finish_slow_calls();
  EXPECT_EQ(finished_, kCalls);
  EXPECT_TRUE(eventually([&] { return daemon_threads() < idle_threads_ + kGrpcThreads; }));
}

TEST_F(LockedDatabase, TheDaemonStopsCleanlyWhileACallWhoseClientLeftIsWaiting) {
  must(lock_->run("BEGIN EXCLUSIVE"));
  EXPECT_FALSE(connect({.address = home_.address(), .deadline = std::chrono::milliseconds(300)})
                   ->call(BindRequest{"k"}));
  daemon_->signal(SIGTERM);
  ASSERT_TRUE(eventually([&] { return daemon_->err().find("stopping") != std::string::npos; }));
  lock_.reset();
  EXPECT_EQ(daemon_->wait().status, 0);
}

}  // namespace
}  // namespace gpuprobe::testing
