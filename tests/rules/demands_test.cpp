// What a kernel's code demands beyond its resources, from its cubin and from its PTX.
#include <gmock/gmock.h>

#include "core/rules/check.hpp"
#include "core/suggest/planner.hpp"
#include "io/binary.hpp"
#include "io/file.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/process.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

std::vector<Kernel> both_images(std::string_view file, std::string name) {
  std::vector<Kernel> images =
      must(read_binary(build_path(cat("test-kernels/rules/", file, ".fatbin")), {.name = name}))
          .kernels;
  EXPECT_TRUE(images.size() == 2 || name == "in_clusters") << name;
  return images;
}

// The H100's limits, multiplied by the cluster, and twice over.
TEST(Demands, WithBlockSizeTheGridCountsClusters) {
  const std::vector<Kernel> images = both_images("newer_features", "in_clusters");
  if (images.empty()) GTEST_SKIP() << "this nvcc has no __block_size__";
  for (const Kernel& kernel : images) {
    const auto verdict = [&](Dim3 grid, bool cooperative = false) {
      return check_launch(h100(), kernel,
                          {.grid = grid, .block = Dim3{128}, .cooperative = cooperative})
          .verdict;
    };
    EXPECT_EQ(verdict({3, 16383}), Verdict::kOk);
    EXPECT_EQ(verdict({3, 16384}), Verdict::kUnknown);
    EXPECT_EQ(verdict({2, 32768}), Verdict::kFails);
    EXPECT_NE(verdict({250, 2}, true), Verdict::kOk);
    Plan plan;
    ASSERT_EQ(must(Planner::make(h100(), kernel, {})).plan({.elements = {2560, 6}}, plan),
              Obstacle::kNone);
    EXPECT_EQ(plan.grid, (Dim3{10, 3}));
  }
}

TEST(Demands, TensorMemoryLeavesRoomForOneBlock) {
  Profile gpu = any_gpu("10.0");
  gpu.multiprocessors = 148;
  const Launch launch{.grid = Dim3{149}, .block = Dim3{32}, .cooperative = true};
  for (const Kernel& kernel : both_images("newer_features", "takes_tensor_memory"))
    EXPECT_EQ(check_launch(gpu, kernel, launch).verdict, Verdict::kFails);
  for (const Kernel& kernel : both_images("newer_features", "plain"))
    EXPECT_EQ(check_launch(gpu, kernel, launch).verdict, Verdict::kOk);
}

TEST(Demands, CallsToTheDeviceRuntimeRestrictALaunch) {
  const auto error = [](Kernel kernel, bool cooperative) {
    kernel.unlinked = false;
    return check_launch(h100(), kernel,
                        {.grid = Dim3{}, .block = Dim3{32}, .cooperative = cooperative})
        .cuda_error;
  };
  for (const Kernel& kernel : both_images("device_calls", "parent")) {
    EXPECT_EQ(error(kernel, false), "cudaSuccess");
    EXPECT_EQ(error(kernel, true), "cudaErrorNotPermitted");
  }
  for (const Kernel& kernel : both_images("device_calls", "child"))
    EXPECT_EQ(error(kernel, true), "cudaSuccess");
  for (const Kernel& kernel : both_images("device_calls", "relaunches"))
    EXPECT_EQ(error(kernel, false), std::nullopt);
}

TEST(Demands, AZstdImageNeedsTheDriverOfCuda124) {
  Kernel kernel = both_images("newer_features", "plain").at(0);
  kernel.arch = "sm_90";
  kernel.toolkit = 12080;
  const Kernel* image = &kernel;
  Profile gpu = h100();
  gpu.cuda_version = 12020;
  EXPECT_THAT(codes(check_images(gpu, {&image, 1}, {})),
              ::testing::ElementsAre("driver-too-old/compression"));
  gpu.cuda_version = 12040;
  EXPECT_EQ(check_images(gpu, {&image, 1}, {}).verdict, Verdict::kOk);
}

TEST(Demands, ACubinThatCupyCutByOneByteHasTheSameKernels) {
  const std::string whole = must(read_file(build_path("test-kernels/h100.cubin"), kMiB));
  const auto without = [&](std::size_t bytes) {
    return read_binary_bytes(std::string_view(whole).substr(0, whole.size() - bytes));
  };
  EXPECT_EQ(must(without(1)).kernels.at(0).id, must(without(0)).kernels.at(0).id);
  EXPECT_THAT(error_of(without(2)), ::testing::HasSubstr("truncated"));
}

}  // namespace
}  // namespace gpuprobe::testing
