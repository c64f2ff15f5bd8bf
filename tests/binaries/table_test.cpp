#include <gmock/gmock.h>

#include "tests/binaries/samples.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

TEST(VerdictTable, PtxIsNotSaidToTakeAnyBlock) {
  const Home home;
  EXPECT_THAT(home.gpuprobe({"check", sample_path("app"), "tiled", "--gpu", "sm_120"}).out,
              HasSubstr("loads <=? (PTX)"));
}

TEST(VerdictTable, IgnoringAFindingLeavesItsCellAsItWas) {
  const Outcome outcome = Home().gpuprobe({"check", sample_path("app"), "bounded", "--gpu", "sm_75",
                                           "--gpu", "sm_90", "--ignore", "block,no-kernel-image"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("no image  loads <=128"));
}

}  // namespace
}  // namespace gpuprobe::testing
