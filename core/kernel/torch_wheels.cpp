#include "core/kernel/torch_wheels.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/toolkit.hpp"

namespace gpuprobe {
namespace {

// The best come first: those with recent releases, and of these the ones that older drivers run.
// Sources: RELEASE.md and .ci/manywheel/build_cuda.sh in pytorch/pytorch, and its issue 190385 for
// the end of cu126. The cubins of cu118 are model-labelled. Only the ARM wheels hold sm_110.
constexpr TorchWheel kTorchWheels[] = {
    {12060, "2.6", "2.14", {50, 60, 70, 75, 80, 86, 90}},
    {12080, "2.7", "2.11", {75, 80, 86, 90, 100, 120}},
    {13000, "2.9", "", {75, 80, 86, 90, 100, 110, 120}},
    {11080, "2.0", "2.7", {37, 50, 60, 70, 75, 80, 86, 90}},
};

// A Jetson before Thor needs the wheels that NVIDIA builds for its JetPack.
bool needs_jetpack_wheel(ComputeCapability capability) {
  return std::ranges::count(std::array{32, 53, 62, 72, 87}, capability.sm()) > 0;
}

// A wheel runs on every driver of its major version.
Count oldest_driver_for(const TorchWheel& wheel) { return round_down(wheel.cuda, 1000); }

std::string releases_of(const TorchWheel& wheel) {
  return cat("torch ", wheel.first_release,
             wheel.last_release.empty() ? " or later" : cat(" to ", wheel.last_release));
}

}  // namespace

std::string TorchWheel::tag() const { return cat("cu", cuda / 1000, cuda % 1000 / 10); }

bool TorchWheel::covers(ComputeCapability capability) const {
  return !needs_jetpack_wheel(capability) && std::ranges::any_of(cubins, [&](int sm) {
    return sm / 10 == capability.major && sm % 10 <= capability.minor;
  });
}

std::vector<TorchWheel> torch_wheels_for(ComputeCapability capability,
                                         std::optional<Count> driver_cuda) {
  std::vector<TorchWheel> wheels;
  for (const TorchWheel& wheel : kTorchWheels) {
    if (wheel.covers(capability) && oldest_driver_for(wheel) <= driver_cuda.value_or(kUnbounded))
      wheels.push_back(wheel);
  }
  // A wheel's NVRTC cannot compile for a GPU that is newer than its CUDA.
  std::stable_partition(wheels.begin(), wheels.end(), [&](const TorchWheel& wheel) {
    return wheel.cuda >= first_toolkit(capability).value_or(0);
  });
  return wheels;
}

std::string torch_wheel_advice(ComputeCapability capability, std::optional<Count> driver_cuda) {
  if (needs_jetpack_wheel(capability))
    return "install the PyTorch wheel that NVIDIA builds for this Jetson's JetPack";
  std::vector<TorchWheel> wheels = torch_wheels_for(capability, driver_cuda);
  const bool needs_driver = wheels.empty();
  if (needs_driver) wheels = torch_wheels_for(capability);
  if (wheels.empty()) {
    const std::optional<Count> last = last_toolkit(capability);
    return cat("no current PyTorch wheel covers sm_", capability.sm(),
               ": use the CPU, or build PyTorch with TORCH_CUDA_ARCH_LIST=", to_text(capability),
               last ? cat(" from a release that takes CUDA ", cuda_version_text(*last)) : "");
  }
  const TorchWheel& best = wheels[0];
  const bool newer_too = wheels.size() > 1 && wheels[1].last_release.empty();
  return cat(needs_driver ? cat("install ", driver_text(best.cuda), ", then ") : "install ",
             "PyTorch's ", best.tag(), " wheel (", releases_of(best), ")",
             newer_too ? cat(" or its ", wheels[1].tag(), " wheel") : "",
             ": pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/",
             best.tag());
}

}  // namespace gpuprobe
