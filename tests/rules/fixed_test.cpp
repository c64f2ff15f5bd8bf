#include <gtest/gtest.h>

#include <random>

#include "core/base/numbers.hpp"
#include "core/rules/check.hpp"
#include "io/json.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

TEST(Fixed, PassesAndCoversAllTheWorkThatWasAsked) {
  std::mt19937 random(15);
  const auto pick = [&](std::initializer_list<Count> values) {
    return values.begin()[random() % values.size()];
  };
  const auto one_in = [&](unsigned n) { return random() % n == 0; };
  const std::array gpus{h100(), any_gpu("6.1"), any_gpu("8.6"), any_gpu("12.0")};
  int repaired = 0;
  for (int round = 0; round < 20'000; ++round) {
    Profile gpu = gpus[random() % gpus.size()];
    if (one_in(8)) gpu.cuda_version = 11080;
    std::vector<Kernel> modules(one_in(4) ? 2 : 1);
    std::vector<const Kernel*> images;
    for (Kernel& kernel : modules) {
      kernel = {.name = "k",
                .arch = cat("sm_", gpu.compute_capability->sm()),
                .registers = pick({16, 78, 128, 255}),
                .static_shared = pick({0, 1040, 40000}),
                .image = ImageKind::kCubin,
                .toolkit = 12040,
                .module = std::ssize(images)};
      if (one_in(4)) kernel.launch_bounds = pick({64, 256});
      if (one_in(8)) kernel.required_block = Dim3{64};
      if (one_in(8)) kernel.cluster = Dim3{pick({2, 16})};
      images.push_back(&kernel);
    }
    Launch launch{.grid = Dim3{pick({1, 7, 500, 2147483647}), pick({1, 1, 3, 60000, 70000}),
                               pick({1, 1, 1, 40000})},
                  .block = Dim3{pick({1, 32, 100, 2048}), pick({1, 1, 32}), pick({1, 1, 1, 128})},
                  .dynamic_shared = pick({0, 0, 60000, 300000}),
                  .non_portable_cluster = one_in(3),
                  .cooperative = one_in(6)};
    if (one_in(4)) launch.cluster = Dim3{pick({2, 16, 32})};
    const CheckResult result = check_images(gpu, images, launch);
    if (!result.fixed) continue;
    ++repaired;
    const Launch& fixed = *result.fixed;
    SCOPED_TRACE(cat("round ", round, ": ", to_json(launch), " became ", to_json(fixed)));
    ASSERT_EQ(result.verdict, Verdict::kFails);
    ASSERT_EQ(check_images(gpu, images, fixed).verdict, Verdict::kOk);
    ASSERT_GE(fixed.non_portable_cluster, launch.non_portable_cluster);
    ASSERT_EQ(fixed.cooperative, launch.cooperative);
    for (int axis = 0; axis < 3; ++axis) {
      ASSERT_GE((*fixed.grid)[axis] * (*fixed.block)[axis],
                (*launch.grid)[axis] * (*launch.block)[axis]);
    }
  }
  EXPECT_GT(repaired, 1000);
}

TEST(Fixed, NarrowsTheBlockWhereTheGridCannotGrowTaller) {
  const Launch launch{.grid = Dim3{1, 60000}, .block = Dim3{32, 32}};
  const Launch fixed = check_launch(h100(), h100_kernel("regs_b"), launch).fixed.value();
  EXPECT_EQ(fixed.block, (Dim3{24, 32}));
  EXPECT_EQ(fixed.grid, (Dim3{2, 60000}));
}

TEST(Fixed, AllowsTheLargeClusterThatAKernelWasCompiledFor) {
  const Kernel kernel{.registers = 32, .static_shared = 0, .cluster = Dim3{16}};
  const CheckResult result = check_launch(h100(), kernel, {.grid = Dim3{16}, .block = Dim3{32}});
  EXPECT_TRUE(result.fixed.value().non_portable_cluster);
}

}  // namespace
}  // namespace gpuprobe::testing
