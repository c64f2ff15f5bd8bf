// Specs that describe a whole program: several kernels, and the memory that they share.
#include <gmock/gmock.h>

#include "core/device/catalog.hpp"
#include "core/rules/memory_account.hpp"
#include "core/spec/fit.hpp"
#include "io/spec_file.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/process.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::StartsWith;

Profile h100_with_free(Bytes free) {
  Profile gpu = h100();
  gpu.free_memory = free;
  return gpu;
}

FitResult fitted(const std::string& toml, const Profile& gpu) {
  return must(fit(must(parse_spec(toml, build_path("test-kernels/"))), {&gpu, 1})).results[0];
}

// examples/hvm.cu, with G in MiB.
std::string from_file(std::string_view kernel_keys, std::string_view tables = "") {
  return cat("[parameters]\nG = {min = 1, max = 80000}\n[launch]\nblock = 128\n",
             "global_memory = 'G << 20'\n[kernel]\nfile = 'hvm.cubin'\nname = 'evaluator'\n",
             kernel_keys, '\n', tables);
}

TEST(ProgramSpec, HvmLeavesRoomForTheStackOfPrintResult) {
  Spec spec = must(read_spec(source_path("examples/hvm.toml")));
  const std::vector gpus{h100_with_free(8500 * kMiB), must(find_model("rtx 3070"))};
  for (const FitResult& result : must(fit(spec, gpus)).results) {
    EXPECT_EQ(result.verdict, Verdict::kOk);
    EXPECT_EQ(result.values.at("G"), 1 << 28) << result.gpu;
    EXPECT_EQ(result.limited_by.at("G"), "global-memory/too-large");
    EXPECT_EQ(result.launch.value().memory.value().stack, 16416);
    EXPECT_EQ(result.other_launches.at(0).kernel, "print_result");
  }
  spec.other_kernels.clear();
  EXPECT_EQ(must(fit(spec, gpus)).results[0].values.at("G"), 1 << 29);
}

TEST(ProgramSpec, AFilesOtherKernelsCountUnlessTheSpecSaysWhichRun) {
  const Profile gpu = h100_with_free(10000 * kMiB);
  const auto mebibytes = [&](const std::string& toml) { return fitted(toml, gpu).values.at("G"); };
  // The evaluator's stack takes 936 MiB. That of print_result takes about 3,968, and printf 62.
  const Count alone = mebibytes(from_file("also_runs = []"));
  const Count all = mebibytes(from_file(""));
  EXPECT_NEAR(alone, 10000 - 936, 16);
  EXPECT_NEAR(all, 10000 - 3968 - 62, 16);
  EXPECT_EQ(mebibytes(from_file("also_runs = ['print_*']")), all);
  EXPECT_EQ(mebibytes(from_file("also_runs = []", "[kernels.print_result]\nblock = 1")), all);
  EXPECT_EQ(mebibytes(from_file("", "[kernels.print_result]\nstack = 0")), alone - 62);
  EXPECT_EQ(mebibytes(from_file("", "[memory]\nmodule_globals = '1G'")), all - 1024);
  EXPECT_EQ(mebibytes(from_file("", "[memory]\nheap = '1G'")), all - 1024 - 78);
  EXPECT_LT(mebibytes(from_file("", "[memory]\nstack_limit = 20000")), all - 900);
}

TEST(ProgramSpec, EveryKernelsLaunchLimitsTheValues) {
  const FitResult result = fitted(
      "[parameters]\nT = {min = 1, max = 300}\n[launch]\nblock = 32\ndynamic_shared = 'T * 100'\n"
      "[kernels.merge]\nregisters = 32\nblock = 64\ndynamic_shared = 'T * 1024'",
      h100());
  EXPECT_EQ(result.values.at("T"), 227);
  EXPECT_EQ(result.opt_in, std::nullopt);
  EXPECT_EQ(result.other_launches.at(0).opt_in, 227 * 1024);
  EXPECT_THAT(result.findings.at(0).message, StartsWith("at T=228, for merge, "));
  EXPECT_THAT(result.unchecked, Contains(kAllocationsNotGiven));
}

TEST(ProgramSpec, FitKeepsBelowTheEstimatesHoweverFineTheSteps) {
  const Profile gpu = must(find_model("rtx 3070"));
  for (const char* stack : {"2048", "'2048 + G % 2 * 16'"}) {
    const FitResult result =
        fitted(cat("[parameters]\nG = {min = 1, max = 300000}\n[kernel]\nstack = ", stack,
                   "\n[launch]\nblock = 32\nglobal_memory = 'G << 15'"),
               gpu);
    EXPECT_EQ(result.verdict, Verdict::kOk);
    EXPECT_EQ(result.values.at("G") << 15, GpuMemory(gpu).allocatable({.stack = 2048}).low);
    EXPECT_EQ(result.limited_by.at("G"), "global-memory/too-large");
  }
}

TEST(ProgramSpec, AReserveThatTheContextAlreadyHoldsIsNotCountedAgain) {
  Profile gpu = h100_with_free(10000 * kMiB);
  const Count fresh = fitted(from_file(""), gpu).values.at("G");
  gpu.attributes[kStackLimitAttribute] = 20000;
  EXPECT_NEAR(fitted(from_file(""), gpu).values.at("G"), fresh + 3968, 10);
}

TEST(ProgramSpec, AMistakeAboutOtherKernelsIsReportedWithItsLine) {
  for (const auto& [toml, message] :
       {std::pair{from_file("also_runs = ['print_reslt']"), "line 9: "},
        {from_file("also_runs = [1]"), "line 9: expected a kernel's name"},
        {from_file("", "[kernels.absent]"), "line 10: "},
        {from_file("", "[kernels]\nstack = 1"), "line 11: give each further kernel a table"},
        {from_file("", "[kernels.print_result]\nblock = 'H'"),
         "line 11: kernels.print_result.block 'H': no parameter"},
        {from_file("", "[kernels.print_result]\nglobal_memory = 1"), "line 11: give all of"},
        {from_file("", "[memory]\nconstraints = ['G']"), "line 11: move constraints above"},
        {from_file("", "[memory]\nheap = -1"), "line 11: heap must be a size"},
        {from_file("", "[memory]\nstack_limit = '1M'"), "line 11: stack_limit is at most"},
        {"[parameters]\nG = 1\n[kernel]\nalso_runs = []", "line 4: also_runs needs a file"}}) {
    EXPECT_THAT(error_of(parse_spec(toml, build_path("test-kernels/"))), StartsWith(message));
  }
}

TEST(ProgramSpec, ApplyRefusesAKernelWhoseStackHasOutgrownTheMemory) {
  Home home;
  const auto look_up = [&](std::string_view largest) {
    const Outcome added =
        home.gpuprobe({"params", "add", "-"},
                      cat("name = 'stale'\n[parameters]\nL = 1\nG = {min = 1, max = ", largest,
                          "}\n[launch]\nblock = 128\nglobal_memory = 'G << 20'"));
    EXPECT_EQ(added.status, 0) << added.err;
    home.write("driver.txt", "gpus 1\ntotalGlobalMem 8000000000\n");
    return run({build_path("tests/lookup_gpuprobe"), build_path("test-kernels/hvm.cubin"),
                "evaluator", "stale"},
               home.environment)
        .out;
  };
  EXPECT_THAT(look_up("9000"), HasSubstr("does not match its spec: its stack is 4648 bytes"));
  EXPECT_THAT(look_up("5000"), StartsWith("L=1 G=5000"));
}

TEST(ProgramSpec, TheEmitCommandCarriesWhatIsStored) {
  const Home home;
  const std::string spec = source_path("examples/hvm.toml");
  EXPECT_EQ(home.gpuprobe({"fit", spec, "--emit"}).err, "");
  home.gpuprobe({"params", "add", spec});
  home.gpuprobe({"params", "pin", "hvm.evaluator", "L=2176", "G=128M", "--gpu", "t4"});
  const Outcome emitted = home.gpuprobe({"fit", spec, "--emit"});
  EXPECT_THAT(emitted.out, HasSubstr("2176LL, 134217728LL"));
  EXPECT_THAT(emitted.out, HasSubstr("\"tesla t4\""));
  EXPECT_THAT(emitted.err, HasSubstr("carries the pins"));
}

}  // namespace
}  // namespace gpuprobe::testing
