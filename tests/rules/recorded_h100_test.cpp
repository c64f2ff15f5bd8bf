#include <gmock/gmock.h>

#include "core/rules/check.hpp"
#include "io/json.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::ElementsAre;

TEST(RecordedH100, EveryLaunchGetsTheDriversAnswer) {
  const auto launches = h100_launches();
  ASSERT_EQ(launches.size(), 3000);
  for (const auto& [launch, opt_in_refused, error, blocks_per_sm] : launches) {
    SCOPED_TRACE(to_json(launch, JsonStyle::kBrief));
    const CheckResult result = check_launch(h100(), h100_kernel(launch.kernel), launch);
    const bool accepted = error == "cudaSuccess";
    EXPECT_EQ(result.verdict, accepted ? Verdict::kOk : Verdict::kFails);
    EXPECT_EQ(result.cuda_error, error);
    EXPECT_EQ(result.blocks_per_sm, blocks_per_sm);
    if (accepted && opt_in_refused) {
      EXPECT_THAT(codes(result), ElementsAre("shared-memory/opt-in-refused"));
    }
  }
}

TEST(RecordedH100, EveryRefusalHasAFixThatPassesWhereItsGridCanGrow) {
  for (const RecordedLaunch& recorded : h100_launches()) {
    SCOPED_TRACE(to_json(recorded.launch, JsonStyle::kBrief));
    const Kernel kernel = h100_kernel(recorded.launch.kernel);
    const CheckResult result = check_launch(h100(), kernel, recorded.launch);
    // A cooperative grid, or one near the GPU's limit, may have no room to cover the same work.
    const Dim3 grid = recorded.launch.grid.value();
    if (!recorded.launch.cooperative && std::max({grid.x, grid.y, grid.z}) < 4096) {
      ASSERT_EQ(result.fixed.has_value(), result.verdict == Verdict::kFails);
    }
    if (!result.fixed) continue;
    EXPECT_EQ(check_launch(h100(), kernel, *result.fixed).verdict, Verdict::kOk);
    for (const Finding& finding : result.findings) EXPECT_NE(finding.fix, "");
  }
}

TEST(RecordedH100, OneThreadOverTheKernelLimitIsRejected) {
  const Kernel kernel = h100_kernel("regs_b");
  EXPECT_EQ(check_launch(h100(), kernel, {.block = Dim3{768}}).verdict, Verdict::kOk);
  const CheckResult result = check_launch(h100(), kernel, {.block = Dim3{769}});
  ASSERT_THAT(codes(result), ElementsAre("registers/block-too-large"));
  EXPECT_EQ(result.findings[0].limit, 768);
}

}  // namespace
}  // namespace gpuprobe::testing
