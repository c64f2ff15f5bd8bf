#include <gmock/gmock.h>

#include "core/device/architecture.hpp"
#include "core/rules/check.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

const Kernel kPlain{.name = "k", .registers = 32, .static_shared = 0, .stack = 0};

Verdict verdict_of(const Profile& gpu, const Kernel& kernel, Launch launch) {
  if (!launch.grid) launch.grid = Dim3{};
  if (!launch.block) launch.block = Dim3{32};
  return check_launch(gpu, kernel, launch).verdict;
}

TEST(Limits, ARefusalListsEveryBrokenLimit) {
  const Launch launch{.grid = Dim3{1, 70000}, .block = Dim3{2048}, .dynamic_shared = 300000};
  EXPECT_THAT(codes(check_launch(h100(), h100_kernel("regs_b"), launch)),
              ElementsAre("grid/too-large", "block/too-many-threads", "registers/block-too-large",
                          "shared-memory/too-large"));
}

TEST(Limits, Cuda12NamesBadDimensionsDifferently) {
  const Launch launch{.grid = Dim3{0}, .block = Dim3{32}};
  EXPECT_EQ(check_launch(h100(), kPlain, launch).cuda_error, "cudaErrorInvalidValue");
  EXPECT_EQ(check_launch(h100(), kPlain, launch, {.runtime_version = 12040}).cuda_error,
            "cudaErrorInvalidConfiguration");
}

TEST(Limits, StaticSharedMemoryCountsAgainstA48KCard) {
  Kernel hvm = kPlain;
  hvm.static_shared = 1040;
  const CheckResult result =
      check_launch(any_gpu("6.1"), hvm, {.block = Dim3{128}, .dynamic_shared = 49152});
  ASSERT_THAT(codes(result), ElementsAre("shared-memory/too-large"));
  EXPECT_EQ(result.findings[0].limit, 48112);
  EXPECT_THAT(result.findings[0].why, ::testing::HasSubstr("1040"));
}

TEST(Limits, AnUnknownArchitectureInheritsNothing) {
  Profile gpu{.name = "future", .compute_capability = ComputeCapability{10, 7}};
  fill_from_architecture(gpu);
  EXPECT_FALSE(gpu.max_threads_per_multiprocessor);
  const CheckResult result = check_launch(gpu, kPlain, {.grid = Dim3{}, .block = Dim3{32}});
  EXPECT_EQ(result.verdict, Verdict::kUnknown);
  EXPECT_FALSE(result.cuda_error);
  EXPECT_THAT(result.findings, IsEmpty());
}

TEST(Limits, UnknownRegistersMatterOnlyAboveTheWorstCase) {
  Kernel kernel = kPlain;
  kernel.registers.reset();
  EXPECT_EQ(verdict_of(h100(), kernel, {.block = Dim3{256}}), Verdict::kOk);
  EXPECT_EQ(verdict_of(h100(), kernel, {.block = Dim3{257}}), Verdict::kUnknown);
}

TEST(Limits, ACooperativeGridNeedsTheMultiprocessorCount) {
  EXPECT_EQ(verdict_of(any_gpu("9.0"), kPlain, {.grid = Dim3{32}, .cooperative = true}),
            Verdict::kOk);
  EXPECT_EQ(verdict_of(any_gpu("9.0"), kPlain, {.grid = Dim3{33}, .cooperative = true}),
            Verdict::kUnknown);
  EXPECT_EQ(verdict_of(any_gpu("5.2"), kPlain, {.cooperative = true}), Verdict::kFails);
}

// The driver refused each of these two, which fit by plain occupancy.
TEST(Limits, ClustersAndCarveOutsShrinkACooperativeGrid) {
  EXPECT_EQ(
      verdict_of(h100(), kPlain,
                 {.grid = Dim3{1152}, .block = Dim3{64}, .cluster = Dim3{}, .cooperative = true}),
      Verdict::kUnknown);
  Launch launch{.grid = Dim3{4224}, .cooperative = true};
  EXPECT_EQ(verdict_of(h100(), kPlain, launch), Verdict::kOk);
  launch.carveout = 0;
  EXPECT_EQ(verdict_of(h100(), kPlain, launch), Verdict::kFails);
}

TEST(Limits, StacksAreJudgedAsTheH100Did) {
  const auto error_with = [](Bytes stack) {
    Kernel kernel = kPlain;
    kernel.stack = stack;
    return check_launch(h100(), kernel, {.grid = Dim3{}, .block = Dim3{32}}).cuda_error;
  };
  EXPECT_EQ(error_with(300000), "cudaSuccess");
  EXPECT_EQ(error_with(313000), "cudaSuccess");
  EXPECT_EQ(error_with(313456), std::nullopt);
  EXPECT_EQ(error_with(314000), "cudaErrorMemoryAllocation");
  EXPECT_EQ(error_with(523264), "cudaErrorMemoryAllocation");
  EXPECT_EQ(error_with(524288), "cudaErrorInvalidValue");
}

TEST(Limits, MemoryThatTheDriverKeepsIsNotAvailable) {
  Profile gpu = h100();
  const Launch launch{.global_memory = *gpu.global_memory - (600 << 20)};
  EXPECT_EQ(verdict_of(gpu, kPlain, launch), Verdict::kOk);
  gpu.attributes["reserved_memory"] = 480 << 20;
  EXPECT_EQ(verdict_of(gpu, kPlain, launch), Verdict::kFails);
}

TEST(Limits, LargeParametersNeedVoltaAndANewDriver) {
  Kernel kernel = kPlain;
  kernel.parameter_bytes = 4097;
  EXPECT_EQ(verdict_of(any_gpu("6.0"), kernel, {}), Verdict::kFails);
  Profile gpu = any_gpu("7.0");
  EXPECT_EQ(verdict_of(gpu, kernel, {}), Verdict::kOk);
  gpu.cuda_version = 12000;
  EXPECT_EQ(verdict_of(gpu, kernel, {}), Verdict::kFails);
}

TEST(Limits, ARequiredBlockMustHaveTheSameShape) {
  Kernel kernel = kPlain;
  kernel.required_block = Dim3{64, 2};
  EXPECT_EQ(verdict_of(h100(), kernel, {.block = Dim3{64, 2}}), Verdict::kOk);
  EXPECT_EQ(verdict_of(h100(), kernel, {.block = Dim3{128}}), Verdict::kFails);
}

TEST(Limits, LargeStaticMemoryIsOptedInAlreadyOnlyWhereThatWasSeen) {
  Kernel kernel = kPlain;
  kernel.static_shared = 100000;
  EXPECT_EQ(verdict_of(h100(), kernel, {}), Verdict::kFails);
  kernel.arch = "sm_90a";
  Profile seen = h100();
  seen.cuda_version = 13000;
  EXPECT_EQ(verdict_of(seen, kernel, {.dynamic_shared = 16}), Verdict::kOk);
  EXPECT_EQ(verdict_of(any_gpu("9.0"), kernel, {.dynamic_shared = 16}), Verdict::kUnknown);
  EXPECT_EQ(verdict_of(any_gpu("9.0"), kernel, {.dynamic_shared = 16, .opt_in = 16}), Verdict::kOk);
}

TEST(Limits, AClusterOfAllZerosIsNoCluster) {
  EXPECT_EQ(verdict_of(h100(), kPlain, {.cluster = Dim3{0, 0, 0}}), Verdict::kOk);
  EXPECT_EQ(verdict_of(h100(), kPlain, {.cluster = Dim3{0, 1, 0}}), Verdict::kFails);
}

TEST(Limits, APortableClusterMayNotFitASmallShareOfAGpu) {
  Profile share = h100();
  share.multiprocessors = 4;
  EXPECT_EQ(verdict_of(share, kPlain, {.grid = Dim3{8}, .cluster = Dim3{8}}), Verdict::kUnknown);
}

TEST(Limits, TheBarriersOfPtxAreUnknownAndMayLimitACooperativeGrid) {
  const Kernel ptx{.static_shared = 0, .image = ImageKind::kPtx};
  EXPECT_EQ(verdict_of(h100(), ptx, {.grid = Dim3{528}, .cooperative = true}), Verdict::kOk);
  EXPECT_EQ(verdict_of(h100(), ptx, {.grid = Dim3{529}, .cooperative = true}), Verdict::kUnknown);
}

TEST(Limits, SizesThatWouldOverflowAreStillRefused) {
  constexpr Count kHuge = Count{1} << 62;
  EXPECT_EQ(verdict_of(h100(), kPlain,
                       {.grid = Dim3{kHuge, kHuge, kHuge},
                        .block = Dim3{kHuge, 4, 4},
                        .dynamic_shared = kHuge,
                        .cluster = Dim3{kHuge, kHuge},
                        .cooperative = true}),
            Verdict::kFails);
}

}  // namespace
}  // namespace gpuprobe::testing
