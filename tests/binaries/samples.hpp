#pragma once

#include <gmock/gmock.h>

#include "io/binary.hpp"
#include "io/file.hpp"
#include "tests/support/fixtures.hpp"

// The files that this folder's CMakeLists.txt builds.
namespace gpuprobe::testing {

inline std::string sample_path(std::string_view name) {
  return build_path(cat("test-kernels/binaries/", name));
}

inline std::string sample_bytes(std::string_view name) {
  return must(read_file(sample_path(name), kGiB));
}

inline std::vector<Kernel> sample(std::string_view name, const ReadOptions& options = {}) {
  return must(read_binary(sample_path(name), options)).kernels;
}

inline Kernel image_of(const std::vector<Kernel>& kernels, std::string_view name,
                       std::string_view arch) {
  for (const Kernel& kernel : kernels) {
    if (kernel.name == name && kernel.arch == arch) return kernel;
  }
  throw std::runtime_error(cat("no ", arch, " image of ", name));
}

}  // namespace gpuprobe::testing
