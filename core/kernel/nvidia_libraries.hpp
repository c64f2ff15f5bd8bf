#pragma once

#include <string_view>

namespace gpuprobe {

enum class LibraryUse {
  // A program that links it cannot do without its kernels.
  kNeeded,
  // Frameworks ship it, and call it only for a feature that the user asks for.
  kOnRequest,
  // It is a compiler or has no kernels, only a profiler runs them, or a linker copies them into a
  // program.
  kBuildOrProfile,
};

// One of NVIDIA's libraries that hold GPU code. Only NVIDIA can rebuild it.
struct NvidiaLibrary {
  // Without "lib". A final '*' stands for the rest of the name.
  std::string_view name;
  LibraryUse use = LibraryUse::kNeeded;
  // The oldest architecture that it supports, where it holds stray code for an older one.
  int oldest_sm = 0;
};

// By a file's name, as on Linux or Windows, or as a wheel renames it. Null for any other file.
// "libcublas_static.a(gemm.o)" counts as its archive.
const NvidiaLibrary* find_nvidia_library(std::string_view path);

// Such a library chooses its kernels by architecture, so it is judged as a package.
inline bool is_run_by_programs(const NvidiaLibrary* library) {
  return library != nullptr && library->use != LibraryUse::kBuildOrProfile;
}

}  // namespace gpuprobe
