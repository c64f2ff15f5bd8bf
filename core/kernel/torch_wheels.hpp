#pragma once

#include <gpuprobe/types/basic.hpp>
#include <span>

// Which of PyTorch's official wheels run on which GPUs. A CUDA version is written 12060 for 12.6.
namespace gpuprobe {

// The wheels of one index, such as cu126.
struct TorchWheel {
  Count cuda = 0;
  std::string_view first_release;
  // Empty while new releases are still built for it.
  std::string_view last_release;
  // The cubins that all of those releases hold, followed by zeros.
  std::array<int, 8> cubins{};

  // "cu126".
  std::string tag() const;
  bool covers(ComputeCapability capability) const;
};

// The wheels that run on the GPU, best first. `driver_cuda` is the newest CUDA that its driver
// runs, where that is known.
std::vector<TorchWheel> torch_wheels_for(ComputeCapability capability,
                                         std::optional<Count> driver_cuda = std::nullopt);

// What to do to get a PyTorch that runs on the GPU: the pip command, with a driver update if no
// wheel suits the present driver, or a build from source if no wheel suits the GPU.
std::string torch_wheel_advice(ComputeCapability capability,
                               std::optional<Count> driver_cuda = std::nullopt);

}  // namespace gpuprobe
