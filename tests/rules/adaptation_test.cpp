#include <gmock/gmock.h>

#include "core/rules/check.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

CheckResult check_seen(const Profile& gpu, Launch launch, std::vector<Adaptation> adapted) {
  launch.seen_on = SeenOn{h100().name, h100().compute_capability, std::move(adapted)};
  return check_launch(gpu, {.registers = 32, .static_shared = 0}, launch);
}

const Launch kSmall{.grid = Dim3{}, .block = Dim3{128}};
const Launch kLargeTile{
    .grid = Dim3{}, .block = Dim3{128}, .dynamic_shared = 147456, .opt_in = 147456};

TEST(Adaptation, AProgramThatNeverAskedAboutItsGpuIsJudgedAsItRan) {
  EXPECT_EQ(check_seen(any_gpu("8.9"), kLargeTile, {}).verdict, Verdict::kFails);
  EXPECT_EQ(check_seen(any_gpu("8.9"), kSmall, {}).verdict, Verdict::kOk);
}

TEST(Adaptation, OneThatAskedNeitherFailsNorPassesOnAnotherArchitecture) {
  for (const Launch& launch : {kSmall, kLargeTile}) {
    const CheckResult result = check_seen(any_gpu("8.9"), launch, {Adaptation::kAskedArchitecture});
    EXPECT_EQ(result.verdict, Verdict::kUnknown);
    EXPECT_FALSE(has_error(result) || result.cuda_error || result.fixed);
    EXPECT_THAT(result.unchecked, Contains(HasSubstr("gpuprobe run --dry --as")));
  }
}

TEST(Adaptation, WithinOneArchitectureOnlyAskingForLimitsCounts) {
  EXPECT_EQ(check_seen(any_gpu("9.0"), kSmall, {Adaptation::kCompiledAtRunTime}).verdict,
            Verdict::kOk);
  EXPECT_EQ(check_seen(any_gpu("9.0"), kSmall, {Adaptation::kAskedLimits}).verdict,
            Verdict::kUnknown);
  EXPECT_EQ(check_seen(h100(), kSmall, {Adaptation::kAskedLimits}).verdict, Verdict::kOk);
}

TEST(Adaptation, ALaunchThatNoCardAcceptsStillFails) {
  const Launch tall{.grid = Dim3{1, 70000}, .block = Dim3{128}};
  EXPECT_EQ(check_seen(any_gpu("8.9"), tall, {Adaptation::kNvidiaLibrary}).verdict,
            Verdict::kFails);
}

}  // namespace
}  // namespace gpuprobe::testing
