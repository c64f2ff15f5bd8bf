#pragma once

#include "core/rules/package.hpp"

// Whether a kernel that does not load is one that its library would not choose for the GPU.
// Host code is not read, so this goes by how the package's modules were built.
namespace gpuprobe {

struct KernelInFile {
  const CodeFile* file = nullptr;
  const PackageKernel* kernel = nullptr;
};

// With neither, the kernel's result stands.
struct Excuse {
  // The library clearly has other kernels for the GPU.
  bool passed_over = false;
  // It may well have, and this says what is not known.
  std::string_view doubt;
};

// One for each of a package's kernels, which are in the order of their files.
std::vector<Excuse> find_excuses(const Profile& gpu, std::span<const KernelInFile> kernels);

}  // namespace gpuprobe
