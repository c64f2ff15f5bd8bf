#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/kernel/target.hpp"
#include "core/kernel/toolkit.hpp"
#include "core/rules/check.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// One kernel built for targets such as "sm_80 compute_80".
std::vector<Kernel> built(std::string_view targets, Count toolkit = 12040) {
  std::vector<Kernel> images;
  for (const std::string_view target : split(targets, ' ')) {
    Kernel image{.name = "k", .arch = std::string(target), .static_shared = 0};
    image.image = parse_target(target)->kind;
    image.toolkit = toolkit;
    if (image.image == ImageKind::kCubin) image.registers = 32;
    if (image.image == ImageKind::kPtx) image.ptx_version = 84;
    images.push_back(image);
  }
  return images;
}

CheckResult check(const Profile& gpu, const std::vector<Kernel>& kernels,
                  const Launch& launch = {}) {
  std::vector<const Kernel*> images;
  for (const Kernel& kernel : kernels) images.push_back(&kernel);
  return check_images(gpu, images, launch);
}

Profile with_driver(std::string_view capability, std::string_view driver) {
  Profile gpu = any_gpu(capability);
  gpu.cuda_version = must(parse_driver(driver));
  return gpu;
}

TEST(Images, TheDriversChoiceIsFollowed) {
  const std::array<const char*, 3> cases[] = {
      {"sm_80 sm_86 compute_89", "8.9", "ok sm_86"},
      {"sm_86", "8.0", "fails"},
      {"sm_80", "9.0", "fails"},
      {"compute_75 compute_80 compute_100", "9.0", "ok compute_80"},
      {"compute_80", "7.5", "fails"},
      {"sm_90 sm_90a", "9.0", "ok sm_90a"},
      {"sm_90a compute_90a", "10.0", "fails"},
      {"sm_100a", "10.3", "fails"},
      {"sm_100f", "10.3", "ok sm_100f"},
      {"sm_103f", "10.0", "fails"},
      {"compute_100f", "12.0", "fails"},
      {"compute_120f", "12.1", "ok compute_120f"},
      {"sm_80", "8.7", "unknown sm_80"},
      {"sm_80 compute_80", "8.7", "ok compute_80"},
      {"sm_101", "11.0", "unknown sm_101"},
  };
  for (const auto& [targets, gpu, expected] : cases) {
    const CheckResult result = check(any_gpu(gpu), built(targets));
    EXPECT_EQ(trim(cat(name_of(result.verdict), ' ', result.arch.value_or(""))), expected)
        << targets << " on " << gpu;
  }
}

TEST(Images, AMissingImageSaysWhatToAddAndWhichToolkitCan) {
  const CheckResult result = check(any_gpu("12.0"), built("sm_80"));
  EXPECT_EQ(result.cuda_error, "cudaErrorNoKernelImageForDevice");
  EXPECT_EQ(result.findings.at(0).fix,
            "add -gencode arch=compute_120,code=sm_120, or add 120 to CMAKE_CUDA_ARCHITECTURES, "
            "with CUDA 12.8 or newer");
  EXPECT_THAT(check(any_gpu("6.1"), built("sm_80", 13000)).findings.at(0).fix,
              HasSubstr("CUDA 12.9 or older"));
}

TEST(Images, ACubinNeedsADriverOfItsMajorVersionAndPtxOfItsMinorToo) {
  const std::vector<Kernel> images = built("sm_80 compute_80");
  EXPECT_EQ(check(with_driver("8.0", "525.60.13"), images).verdict, Verdict::kOk);
  EXPECT_EQ(check(with_driver("8.0", "520"), images).cuda_error, "cudaErrorInsufficientDriver");
  EXPECT_EQ(check(with_driver("9.0", "12.3"), images).cuda_error, "cudaErrorUnsupportedPtxVersion");
  EXPECT_EQ(check(with_driver("9.0", "r550"), images).verdict, Verdict::kOk);
}

TEST(Images, ARetiredGpuHasNoNewDriverToInstall) {
  const CheckResult result = check(any_gpu("3.5"), built("compute_35", 11080));
  EXPECT_THAT(codes(result), ElementsAre("driver-too-old/ptx"));
  EXPECT_THAT(result.findings[0].fix, ::testing::Not(HasSubstr("install")));
}

TEST(Images, ADriverVersionThatIsNoneIsRefused) {
  for (const char* text : {"", "new", "-550", "100", "5500", "12.4.1.1"}) {
    EXPECT_FALSE(parse_driver(text)) << text;
  }
}

TEST(Images, OnPtxOnlyAVerdictThatDependsOnRegistersIsUnknown) {
  const auto verdict = [](Threads block) {
    return check(any_gpu("9.0"), built("compute_80"), {.grid = Dim3{}, .block = Dim3{block}})
        .verdict;
  };
  EXPECT_EQ(verdict(256), Verdict::kOk);
  EXPECT_EQ(verdict(512), Verdict::kUnknown);
  EXPECT_EQ(verdict(2048), Verdict::kFails);
}

TEST(Images, AKernelFailsWhereItsModulesChosenImageLacksIt) {
  std::vector<Kernel> images = built("sm_80");
  images[0].absent_from = {"sm_86"};
  EXPECT_EQ(check(any_gpu("8.0"), images).verdict, Verdict::kOk);
  EXPECT_THAT(codes(check(any_gpu("8.9"), images)), ElementsAre("no-kernel-image/left-out"));
}

TEST(Images, OneModuleNeverHidesAWorseOneOfTheSameName) {
  std::vector<Kernel> images = built("sm_80 compute_80 sm_80");
  images[2].module = 1;
  EXPECT_EQ(check(any_gpu("9.0"), images).verdict, Verdict::kFails);
  const Launch launch{.grid = Dim3{}, .block = Dim3{1024}, .dynamic_shared = 40000};
  images[2].registers = 128;
  EXPECT_THAT(codes(check(any_gpu("8.0"), images, launch)),
              ElementsAre("registers/block-too-large"));
  images[2].registers = 16;
  images[2].static_shared = 16384;
  EXPECT_NE(check(any_gpu("8.0"), images, launch).verdict, Verdict::kOk);
}

TEST(Images, ModulesThatDifferOnlyByArchitectureAreAlternatives) {
  std::vector<Kernel> images = built("sm_75 sm_90 sm_86");
  for (Kernel& image : images) image.module = &image - images.data();
  EXPECT_EQ(check(any_gpu("9.0"), images).verdict, Verdict::kFails);
  for (Kernel& image : images) image.module_family = 7;
  EXPECT_EQ(check(any_gpu("9.0"), images).verdict, Verdict::kOk);
  EXPECT_EQ(check(any_gpu("8.9"), images).arch, "sm_86");
  EXPECT_THAT(check(any_gpu("12.0"), images).findings.at(0).why, HasSubstr("sm_75, sm_86, sm_90"));
  images[0].arch = "sm_90";
  images[0].launch_bounds = 128;
  EXPECT_EQ(check(any_gpu("9.0"), images, {.block = Dim3{256}}).verdict, Verdict::kFails);
}

TEST(Images, ALargeLibrarysEmptyKernelGetsAWarningOnlyIfItIsLaunched) {
  std::vector<Kernel> images = built("sm_75 sm_80");
  images[0].empty = true;
  EXPECT_THAT(codes(check(any_gpu("7.5"), images)), ElementsAre("program-bug/empty-kernel"));
  images[0].in_large_library = true;
  EXPECT_THAT(codes(check(any_gpu("7.5"), images)), ElementsAre());
  EXPECT_THAT(codes(check(any_gpu("7.5"), images, {.block = Dim3{32}})),
              ElementsAre("program-bug/empty-kernel"));
}

TEST(Images, TheToolkitThatBuiltAKernelNamesItsErrors) {
  const Launch tall{.grid = Dim3{1, 70000}, .block = Dim3{}};
  EXPECT_EQ(check(any_gpu("8.0"), built("sm_80", 12040), tall).cuda_error,
            "cudaErrorInvalidConfiguration");
  EXPECT_EQ(check(any_gpu("8.0"), built("sm_80", 13000), tall).cuda_error, "cudaErrorInvalidValue");
}

TEST(Images, WithoutALaunchTheLargestBlockIsNoted) {
  std::vector<Kernel> images = built("sm_90");
  EXPECT_THAT(codes(check(any_gpu("9.0"), images)), ElementsAre());
  images[0].registers = 78;
  const CheckResult result = check(any_gpu("9.0"), images);
  EXPECT_EQ(result.verdict, Verdict::kOk);
  EXPECT_EQ(result.findings.at(0).limit, 768);
}

}  // namespace
}  // namespace gpuprobe::testing
