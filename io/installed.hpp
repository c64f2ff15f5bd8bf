#pragma once

#include "core/kernel/package.hpp"
#include "io/scan.hpp"

namespace gpuprobe {

// The GPU code of an environment, by package.
struct Installed {
  // Sorted by name.
  std::vector<Package> packages;
  // By each kernel's `module`.
  std::vector<Origin> origins;
  std::vector<std::string> errors;
  // Packages whose GPU code is not in the environment, in sentences.
  std::vector<std::string> unchecked;
};

// A sample of each large library is enough to judge it. A build that is stored needs every kernel.
enum class Depth { kSample, kWhole };

// Reads a virtual environment, site-packages, conda prefix, wheel, conda package or container
// image, or NVIDIA's libraries. Absent if the path is none of these.
Result<std::optional<Installed>> read_installed(const std::string& path,
                                                std::function<void(double)> progress = {},
                                                Depth depth = Depth::kSample);

}  // namespace gpuprobe
