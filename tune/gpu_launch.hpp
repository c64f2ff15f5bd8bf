#pragma once

#include <gpuprobe/types/check.hpp>

#include "cuda/driver.hpp"

namespace gpuprobe {

// Makes a context on the GPU with this index or UUID, or on the first, and describes the GPU.
Result<Profile> open_gpu(const std::string& device);

// Finds a kernel in a cubin, PTX text, a fatbin, or a program that embeds fatbins. Its module
// stays loaded.
Result<CUfunction> load_kernel(const std::string& bytes, const std::string& name);

// A kernel with its arguments, in this thread's context. `launch` has passed the rules.
struct GpuLaunch {
  CUfunction function = nullptr;
  Launch launch;
  // The bytes of each argument.
  std::vector<std::string> arguments;

  // Grants what the launch needs, launches once and waits.
  Result<> run();
  // Milliseconds for one launch, of several that run back to back.
  Result<double> time();
};

}  // namespace gpuprobe
