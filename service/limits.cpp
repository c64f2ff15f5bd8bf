#include "service/limits.hpp"

#include "core/base/try.hpp"

namespace gpuprobe {

Result<> admit_size(const Profile& gpu) {
  constexpr std::size_t kLongestName = 256;
  // A probed one, with every attribute, takes about 10 KiB.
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

Result<> admit_choices_times_gpus(std::size_t choices, std::size_t gpus) {
  constexpr std::size_t kMostPairs = 30'000'000;
  if (choices * gpus <= kMostPairs) return {};
  return too_large(choices, " stored choices times ", gpus, " GPUs is over the limit of ",
                   kMostPairs, "; name fewer GPUs at once");
}

}  // namespace gpuprobe
