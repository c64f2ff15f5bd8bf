#include "service/limits.hpp"

#include "core/base/try.hpp"

namespace gpuprobe {

Result<> admit_size(const Profile& gpu) {
  constexpr std::size_t kLongestName = 256;
  // A probed profile, with every attribute, takes about 10 KiB.
  constexpr Bytes kLargestProfile = 64 * kKiB;
  if (gpu.name.size() > kLongestName || (gpu.node && gpu.node->size() > kLongestName)) {
    return too_large("a GPU's or node's name is over the limit of ", kLongestName, " characters");
  }
  if (footprint(gpu) <= kLargestProfile) return {};
  return too_large("a GPU's profile is over the limit of ", size_text(kLargestProfile));
}

Bytes footprint_of(Images images) {
  Bytes total = 0;
  for (const Kernel* image : images) total += footprint(*image);
  return total;
}

Result<> admit_kernels_times_gpus(Bytes kernels, std::size_t gpus, Bytes limit) {
  if (gpus <= 1 || kernels <= limit / static_cast<Count>(gpus)) return {};
  return too_large(size_text(kernels), " of kernels times ", gpus, " GPUs is over the limit of ",
                   size_text(limit), "; name fewer GPUs at once");
}

Result<> CheckMeter::before(const Launch& launch, Images images) {
  // As many as fit in a kernel's parameters.
  constexpr Count kMostPointers = 4096;
  constexpr Count kMostSteps = 20'000'000;
  const Count pointers = std::ssize(launch.pointers);
  if (pointers > kMostPointers)
    return too_large("a launch has more than the limit of ", kMostPointers, " pointers");
  Count needs = 0;
  for (const Kernel* image : images) {
    steps_ += gpus_ * (1 + std::ssize(image->absent_from) + std::ssize(image->arch) / 64);
    needs = std::max(needs, std::ssize(image->pointers));
  }
  if ((steps_ += gpus_ * pointers * (1 + needs / 16)) <= kMostSteps) return {};
  return too_large("images and pointers, times launches and GPUs, are over the limit of ",
                   kMostSteps, "; ask for less at once");
}

Result<> CheckMeter::after(const CheckResult& result) {
  // The largest message that can be sent.
  constexpr Bytes kLargestAnswer = 256 * kMiB;
  answer_ += std::ssize(result.kernel) + std::ssize(result.gpu);
  for (const Finding& one : result.findings)
    answer_ +=
        std::ssize(one.code) + std::ssize(one.message) + std::ssize(one.fix) + std::ssize(one.why);
  for (const std::string& text : result.unchecked) answer_ += std::ssize(text);
  if (result.fixed)
    answer_ += std::ssize(result.fixed->kernel) +
               held_by(kShape<std::vector<Pointer>>, &result.fixed->pointers);
  if (answer_ <= kLargestAnswer) return {};
  return too_large("the answer is over the limit of ", size_text(kLargestAnswer),
                   "; ask for less at once");
}

Result<> admit_choices_times_gpus(std::size_t choices, std::size_t gpus) {
  constexpr std::size_t kMostPairs = 30'000'000;
  if (choices * gpus <= kMostPairs) return {};
  return too_large(choices, " stored choices times ", gpus, " GPUs is over the limit of ",
                   kMostPairs, "; name fewer GPUs at once");
}

}  // namespace gpuprobe
