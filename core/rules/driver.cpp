#include "core/rules/driver.hpp"

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/toolkit.hpp"

namespace gpuprobe {

void check_driver_knows_gpu(const Subject& subject, Judgement& judgement) {
  const Profile& gpu = subject.gpu;
  if (!gpu.cuda_version && !gpu.driver_version) return;
  if (!gpu.compute_capability) return judgement.skip("driver: the GPU's architecture is unknown");
  const Count have = driver_cuda_of(gpu).high;
  const std::optional<Count> needed = first_driver_after(have, *gpu.compute_capability);
  if (!needed) return;
  // A runtime that is too new for the driver names the error. Otherwise it finds no device.
  if (subject.kernel.toolkit.value_or(0) / 1000 <= have / 1000) {
    judgement.doubt("which error the driver gives for it", Stage::kDriver);
  }
  judgement.refuse(Stage::kDriver, {.code = code_text(FindingCode::kDriverOlderThanGpu),
                                    .message = "the driver is too old to know this GPU",
                                    .fix = cat("install ", driver_text(*needed)),
                                    .why = cat("the driver runs CUDA ", cuda_version_text(have))});
}

// From CUDA 11, a program runs on any driver of its major version.
void check_toolkit(const Profile& gpu, const Kernel& image, Judgement& judgement) {
  if (!image.toolkit) return;
  const Count toolkit = *image.toolkit;
  const Count needed = toolkit < 11000 ? toolkit : round_down(toolkit, 1000);
  const auto code = [&] { return cat("code built with CUDA ", cuda_version_text(toolkit)); };
  if (!driver_lacks(gpu, needed, code, Stage::kDriver, judgement)) return;
  const std::string newest = cuda_version_text(driver_cuda_of(gpu).high);
  judgement.refuse(Stage::kDriver, driver_too_old(gpu, FindingCode::kDriverOlderThanToolkit,
                                                  cat("the driver is too old for ", code()), needed,
                                                  cat("build with CUDA ", newest, " or older")));
}

void check_compression(const Profile& gpu, const Kernel& image, Judgement& judgement) {
  if (!image.compression_cuda) return;
  const auto what = [] { return std::string("the image's compression"); };
  if (!driver_lacks(gpu, *image.compression_cuda, what, Stage::kImage, judgement)) return;
  judgement.doubt("which error the driver gives for it", Stage::kImage);
  judgement.refuse(Stage::kImage,
                   driver_too_old(gpu, FindingCode::kDriverCannotUnpack,
                                  "the driver is too old to unpack the kernel's image",
                                  *image.compression_cuda, "build without --compress-mode"));
}

bool driver_lacks(const Profile& gpu, Count needed, const std::function<std::string()>& what,
                  Stage stage, Judgement& judgement) {
  const Range have = driver_cuda_of(gpu);
  if (needed > have.high) return true;
  if (needed <= have.low) return false;
  if (have.low > 0) {
    judgement.doubt(
        cat("driver: ", what(), " and the driver are newer than gpuprobe's table of CUDA releases"),
        stage);
  } else if (!gpu.compute_capability || !first_driver_after(needed - 1, *gpu.compute_capability)) {
    // Otherwise every driver that knows this GPU is new enough.
    judgement.skip(cat("driver: ", what(), " needs ", driver_text(needed)));
  }
  return false;
}

Finding driver_too_old(const Profile& gpu, FindingCode code, std::string message, Count needed,
                       std::string other_fix) {
  const Count last = last_driver(gpu.compute_capability.value()).value_or(kUnbounded);
  const bool retired = needed > last;
  return {.code = code_text(code),
          .message = std::move(message),
          .fix = retired ? other_fix : cat("install ", driver_text(needed), ", or ", other_fix),
          .why = cat(retired ? "no driver for this GPU goes past CUDA " : "the driver runs CUDA ",
                     cuda_version_text(retired ? last : driver_cuda_of(gpu).high))};
}

}  // namespace gpuprobe
