#include "core/rules/image_fit.hpp"

#include <algorithm>

#include "core/device/architecture.hpp"

namespace gpuprobe {

bool is_tegra(int sm) {
  return sm == 32 || sm == 53 || sm == 62 || sm == 72 || sm == 87 || sm == 101 || sm == 110;
}

Fit fit_of(const Target& target, ComputeCapability gpu) {
  if (target.sm == gpu.sm()) return Fit::kRuns;
  if (target.kind == ImageKind::kPtx && target.suffix == 0) {
    return gpu.sm() > target.sm ? Fit::kRuns : Fit::kNone;
  }
  // CUDA 13 renamed sm_101 to sm_110.
  if (std::minmax({target.sm, gpu.sm()}) == std::pair(101, 110)) return Fit::kUnpromised;
  if (target.suffix == 'a' || target.capability().major != gpu.major || target.sm > gpu.sm()) {
    return Fit::kNone;
  }
  const bool tegra = is_tegra(target.sm) || is_tegra(gpu.sm());
  if (target.suffix != 'f') return tegra ? Fit::kUnpromised : Fit::kRuns;
  // Families can grow, so a GPU that we do not know may or may not belong.
  return tegra ? Fit::kNone : find_architecture(gpu) != nullptr ? Fit::kRuns : Fit::kUnpromised;
}

int rank_of(std::string_view arch, ComputeCapability gpu) {
  const std::optional<Target> parsed = parse_target(arch);
  if (!parsed) return 0;
  const Target& target = *parsed;
  const Fit fit = fit_of(target, gpu);
  if (fit == Fit::kNone) return 0;
  const int tier = (fit == Fit::kRuns ? 2 : 0) + (target.kind == ImageKind::kCubin ? 1 : 0);
  return (tier * 1000 + target.sm) * 3 + (target.suffix == 'a' ? 2 : target.suffix == 'f' ? 1 : 0);
}

}  // namespace gpuprobe
