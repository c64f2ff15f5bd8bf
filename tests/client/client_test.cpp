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

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ClientLibrary : public ::testing::Test {
 protected:
  explicit ClientLibrary(std::string_view driver = "gpus 2\n") {
    home.write("driver.txt", driver);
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
  std::string cubin = build_path("test-kernels/h100.cubin");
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

TEST_F(ClientLibrary, GrpcIsLoadedOnlyForATcpAddress) {
  const auto mapped = [] { return run({"cat", cat("/proc/", getpid(), "/maps")}).out; };
  const std::string token = home.write("token", std::string(32, 'x'));
  const auto daemon = home.start_daemon({"--listen", "127.0.0.1:0", "--read-token-file", token});
  const std::string log = daemon->err();
  const std::size_t start = log.find("127.0.0.1:");
  const std::string tcp = log.substr(start, log.find(' ', start) - start);
  must(Client::connect(home.address()));
  EXPECT_THAT(mapped(), ::testing::Not(::testing::ContainsRegex("lib(grpc|protobuf)")));

  setenv("GPUPROBE_TOKEN_FILE", token.c_str(), 1);
  EXPECT_EQ(must(must(Client::connect(tcp)).call(StatusRequest{})).role, "reader");
  EXPECT_THAT(mapped(), HasSubstr("libgrpc"));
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

TEST_F(ClientLibrary, ConfigureRaisesAnOptInThatTheProgramHasLowered) {
  CUfunction function = load("plain");
  const BoundKernel kernel = must(gpuprobe::bind(function));
  for (int round = 0; round < 2; ++round) {
    must(kernel.configure({.elements = 9, .shared_per_block = 4096}));
    EXPECT_GE(opt_in_of(function), 4096);
    cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100);
  }
}

TEST_F(ClientLibrary, WithinWhatWasReservedConfigureLeavesTheDriverAlone) {
  CUfunction function = load("plain");
  const BoundKernel kernel = must(gpuprobe::bind(function));
  EXPECT_FALSE(kernel.reserve_shared(232449));
  must(kernel.reserve_shared(60000));
  EXPECT_EQ(opt_in_of(function), 60000);
  must(kernel.configure({.elements = 9, .shared_per_block = 60001}));
  EXPECT_EQ(opt_in_of(function), 60001);
  cuDevicePrimaryCtxReset(0);
  EXPECT_TRUE(kernel.configure({.elements = 9, .shared_per_block = 60000}));
  EXPECT_FALSE(kernel.configure({.elements = 9, .shared_per_block = 60001}));
}

TEST_F(ClientLibrary, OurOptInDoesNotHideOneThatTheProgramSetsLater) {
  CUfunction function = load("plain");
  CUkernel kernel = nullptr;
  cuLibraryGetKernel(&kernel, reinterpret_cast<CUlibrary>(module), "plain");
  must(configure(kernel, {.elements = 9, .shared_per_block = 60000}));
  EXPECT_EQ(opt_in_of(function), 60000);
  cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100000, kernel, 0);
  EXPECT_EQ(opt_in_of(function), 100000);

  cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100);
  must(configure(kernel, {.elements = 9, .shared_per_block = 70000}));
  EXPECT_EQ(opt_in_of(function), 70000) << "the program's own setting hid the kernel's";
}

TEST_F(ClientLibrary, ClusterDimensionsThatAreSetAfterBindingAreNoticed) {
  CUfunction function = load("plain");
  const auto require = [&](int width) {
    cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, width);
    cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 1);
    cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 1);
  };
  const BoundKernel kernel = must(gpuprobe::bind(function));
  EXPECT_TRUE(check(function, {.grid = 3}));
  require(2);
  EXPECT_EQ(kernel.check({.grid = 3}).verdict, Verdict::kUnknown);
  EXPECT_THAT(codes(check(function, {.grid = 3})), ElementsAre("cluster/grid-not-divisible"));
  require(4);
  must(refresh());
  EXPECT_EQ(must(configure(function, {.elements = 1})).grid.x, 4);
}

TEST_F(ClientLibrary, ARequiredBlockIsFoundWithTheGraphCallsOfCuda11) {
  cubin = build_path("test-kernels/demands.cubin");
  EXPECT_EQ(must(configure(load("needs_128"), {.elements = 1 << 24})).block.x, 128);
  EXPECT_EQ(check(load("needs_128"), {.block = 256}).verdict, Verdict::kFails);
  EXPECT_EQ(check(load("needs_2"), {.block = 256}).verdict, Verdict::kUnknown);
}

TEST_F(ClientLibrary, AStackIsJudgedByTheMemoryThatIsFreeAtTheCheck) {
  cubin = build_path("test-kernels/demands.cubin");
  const BoundKernel kernel = bound("stack_100k");
  EXPECT_TRUE(kernel.check({}));
  CUmemGenericAllocationHandle memory = 0;
  cuMemCreate(&memory, std::size_t{60} << 30, nullptr, 0);
  EXPECT_EQ(kernel.check({}).cuda_error, "cudaErrorMemoryAllocation");
  cuMemRelease(memory);

  // It needs 25.8 GiB. 10 are free, and the smaller reserve gives 23 back.
  cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 92160);
  cuMemCreate(&memory, std::size_t{45} << 30, nullptr, 0);
  EXPECT_TRUE(kernel.check({}));
}

class GreenContext : public ClientLibrary {
 protected:
  GreenContext() : ClientLibrary("green 16\n") {}
};

// The H100 gave these answers in a context whose multiprocessors were split off in pairs.
TEST_F(GreenContext, TheDriverSaysWhichClustersFit) {
  const BoundKernel kernel = bound("plain");
  EXPECT_TRUE(kernel.check({.grid = 2, .cluster = 2}));
  const LaunchVerdict refused = kernel.check({.grid = 16, .cluster = 4});
  EXPECT_EQ(refused.cuda_error, "cudaErrorInvalidClusterSize");
  EXPECT_FALSE(kernel.check({.grid = 16, .cluster = 16}).fixed) << "8 does not fit either";
  EXPECT_FALSE(bound("cluster_2x2").configure({.elements = 9}));
  EXPECT_TRUE(kernel.check({.grid = 128, .block = 32, .cluster = 2, .cooperative = true}));
  EXPECT_EQ(kernel.check({.grid = 130, .block = 32, .cluster = 2, .cooperative = true}).cuda_error,
            "cudaErrorCooperativeLaunchTooLarge");
}

TEST_F(GreenContext, AStackIsStillReservedOnEveryMultiprocessor) {
  cubin = build_path("test-kernels/demands.cubin");
  CUmemGenericAllocationHandle memory = 0;
  cuMemCreate(&memory, std::size_t{60} << 30, nullptr, 0);
  EXPECT_EQ(bound("stack_100k").check({}).cuda_error, "cudaErrorMemoryAllocation");
}

class UncountedResource : public ClientLibrary {
 protected:
  UncountedResource() : ClientLibrary("resident 1\n") {}
};

TEST_F(UncountedResource, ACooperativeGridIsHeldToTheDriversOccupancy) {
  const BoundKernel kernel = bound("plain");
  EXPECT_TRUE(kernel.check({.grid = 132, .block = 32, .cooperative = true}));
  const LaunchVerdict refused = kernel.check({.grid = 133, .block = 32, .cooperative = true});
  EXPECT_THAT(codes(refused), ElementsAre("cooperative/grid-too-large"));
  EXPECT_EQ(refused.findings.at(0).limit, 132);
}

TEST_F(ClientLibrary, AMigInstanceHasTheUuidThatNvidiaSmiGivesIt) {
  home.write("driver.txt", "mig 1\n");
  EXPECT_THAT(home.gpuprobe({"show", "0", "--json"}).out, HasSubstr("\"MIG-11a0a0a0-"));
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
