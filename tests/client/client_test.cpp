// The client library on the stand-in driver. The library chooses its store once for each process,
// and CTest runs each test in a process of its own.
#include <cuda.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>
#include <gpuprobe/gpuprobe.hpp>
#include <thread>

#include "tests/support/process.hpp"
#include "tests/support/recorded.hpp"

namespace {
thread_local int allocations = 0;
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
[[gnu::visibility("default")]] void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
#endif

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

class ClientLibrary : public ::testing::Test {
 protected:
  ClientLibrary() {
    home.plug_in_h100(2);
    for (const auto& [name, value] : home.environment) setenv(name.c_str(), value.c_str(), 1);
    use_device(0);
  }

  static void use_device(CUdevice device) {
    CUcontext context = nullptr;
    cuDevicePrimaryCtxRetain(&context, device);
    cuCtxSetCurrent(context);
  }

  CUfunction load(const char* name) {
    CUfunction function = nullptr;
    cuModuleLoad(&module, cubin.c_str());
    cuModuleGetFunction(&function, module, name);
    return function;
  }
  BoundKernel bound(const char* name) { return must(gpuprobe::bind({load(name), cubin.c_str()})); }

  void pin(const char* name, const char* block) {
    const Outcome outcome = home.gpuprobe({"params", "pin", cubin, name, "--block", block});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  std::unique_ptr<Process> configured_daemon() {
    setenv("GPUPROBE_ADDRESS", home.address().c_str(), 1);
    return home.start_daemon();
  }

  static int opt_in_of(CUfunction function) {
    int bytes = 0;
    cuFuncGetAttribute(&bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    return bytes;
  }

  Home home;
  const std::string cubin = build_path("test-kernels/h100.cubin");
  CUmodule module = nullptr;
};

TEST_F(ClientLibrary, APinArrivesAtTheNextRefreshAndNotBefore) {
  const auto daemon = configured_daemon();
  pin("regs_b", "96");
  const BoundKernel kernel = bound("regs_b");
  EXPECT_THAT(kernel.store(), HasSubstr("gpuprobed"));
  pin("regs_b", "160");
  EXPECT_EQ(must(kernel.configure({.elements = 5000})).block.x, 96);
  must(kernel.refresh());
  const LaunchConfig launch = must(kernel.configure({.elements = 5000}));
  EXPECT_EQ(launch.block.x, 160);
  EXPECT_EQ(launch.basis, Basis::kPinned);
  EXPECT_EQ(must(configure(load("regs_b"), {.elements = 5000})).basis, Basis::kModel)
      << "its code is not known";
}

TEST_F(ClientLibrary, ADaemonThatHangsOrDiesNeverFailsALaunch) {
  const auto daemon = configured_daemon();
  pin("plain", "96");
  const BoundKernel before = bound("plain");
  for (const int signal : {SIGSTOP, SIGKILL}) {
    daemon->signal(signal);
    EXPECT_FALSE(before.refresh());
    EXPECT_EQ(must(before.configure({.elements = 5000})).block.x, 96);
    const BoundKernel after = bound("plain");
    EXPECT_EQ(must(after.configure({.elements = 5000})).basis, Basis::kModel);
    EXPECT_THAT(after.store(), ::testing::StartsWith("none: "));
  }
  EXPECT_FALSE(Client::connect());
}

TEST_F(ClientLibrary, ACorruptDatabaseNeverFailsALaunch) {
  home.write("gpuprobe.db", std::string(4096, 'x'));
  EXPECT_EQ(must(bound("plain").configure({.elements = 5000})).basis, Basis::kModel);
}

TEST_F(ClientLibrary, BothSidesOfAForkStillReachTheDaemon) {
  const auto daemon = configured_daemon();
  pin("plain", "96");
  const Client client = must(Client::connect());
  const BoundKernel kernel = bound("plain");
  const auto works = [&] {
    return client.call(StatusRequest{}) && kernel.refresh() &&
           bound("plain").configure({.elements = 9})->block.x == 96;
  };
  for (int round = 0; round < 5; ++round) {
    const pid_t child = fork();
    if (child == 0) _exit(works() ? 0 : 1);
    EXPECT_TRUE(works());
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

TEST_F(ClientLibrary, ConfigureDoesNotAllocate) {
  const BoundKernel kernel = bound("regs_b");
  const int before = allocations;
  bool all = true;
  for (Count n = 1; n < 1'000'000'000; n = n * 3 + 1) {
    all = all && kernel.configure({.elements = n}) &&
          kernel.configure({.elements = {n, 3}, .multiple_of = 96, .shared_per_thread = 400});
  }
  EXPECT_EQ(allocations, before);
  EXPECT_TRUE(all);
}

TEST_F(ClientLibrary, TheOptInIsOnlyEverRaisedWhateverTheThreads) {
  CUfunction function = load("shared_100");
  std::vector<std::jthread> threads;
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([function, t] {
      use_device(0);
      for (int i = 0; i < 500; ++i) {
        const int shared = (t * 7919 + i * 331) % 200000;
        ASSERT_TRUE(configure(function, {.elements = 99, .shared_per_block = shared}));
        ASSERT_GE(opt_in_of(function), shared);
      }
    });
  }
}

TEST_F(ClientLibrary, CheckSeesTheOptInThatTheProgramSets) {
  CUfunction function = load("plain");
  const BoundKernel kernel = must(gpuprobe::bind(function));
  EXPECT_THAT(kernel.check({.shared = 60000}).text(), HasSubstr("shared-memory/needs-opt-in"));
  cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000);
  EXPECT_TRUE(kernel.check({.shared = 60000}));
  cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100);
  EXPECT_FALSE(kernel.check({.shared = 101}));
}

TEST_F(ClientLibrary, CheckGivesTheDriversAnswerToEveryRecordedLaunch) {
  std::map<std::string, std::pair<CUfunction, BoundKernel>> kernels;
  for (const auto& [launch, opt_in_refused, error, blocks_per_sm] : h100_launches()) {
    if (!kernels.contains(launch.kernel)) {
      CUfunction function = load(launch.kernel.c_str());
      kernels.emplace(launch.kernel,
                      std::pair(function, must(gpuprobe::bind({function, cubin.c_str()}))));
    }
    const auto& [function, kernel] = kernels.at(launch.kernel);
    const Bytes opt_in =
        launch.opt_in && !opt_in_refused ? *launch.opt_in : 49152 - *kernel.kernel().static_shared;
    cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                       static_cast<int>(opt_in));
    cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                       launch.non_portable_cluster);
    const LaunchVerdict verdict = kernel.check(
        {*launch.grid, *launch.block, launch.dynamic_shared, launch.cluster, launch.cooperative});
    ASSERT_EQ(verdict.cuda_error, error) << to_json(launch);
    ASSERT_EQ(verdict.blocks_per_sm, blocks_per_sm) << to_json(launch);
  }
}

TEST_F(ClientLibrary, AHandleThatIsReusedForAnotherKernelIsBoundAgain) {
  CUfunction first = load("plain");
  EXPECT_TRUE(check(first, {.block = 1024}));
  cuModuleUnload(module);
  ASSERT_EQ(load("bounds_128"), first);
  EXPECT_EQ(check(first, {.block = 1024}).verdict, Verdict::kFails);
}

TEST_F(ClientLibrary, ABoundKernelVouchesForNothingInAnotherContext) {
  const BoundKernel kernel = bound("plain");
  use_device(1);
  EXPECT_EQ(kernel.check({}).verdict, Verdict::kUnknown);
  use_device(0);
  EXPECT_TRUE(kernel.check({}));
  cuDevicePrimaryCtxReset(0);
  use_device(0);
  EXPECT_EQ(kernel.check({}).verdict, Verdict::kUnknown);
  EXPECT_THAT(error_of(kernel.configure({.elements = 9, .shared_per_block = 60000})),
              HasSubstr("bind it again"));
}

TEST_F(ClientLibrary, PlainCOnTheOfflineLibraryGetsAnExportedPin) {
  pin("regs_b", "96");
  home.environment["GPUPROBE_PARAMS"] = home.write("exported.json", home.gpuprobe({"export"}).out);
  EXPECT_EQ(
      run({build_path("tests/c_client"), cubin, "regs_b"}, home.environment).out,
      "11 x 96 pinned; cudaErrorLaunchOutOfResources; the problem is empty: skip the launch\n");
  EXPECT_THAT(run({"ldd", build_path("tests/c_client")}).out,
              ::testing::Not(::testing::ContainsRegex("grpc|protobuf|sqlite")));
}

}  // namespace
}  // namespace gpuprobe::testing
