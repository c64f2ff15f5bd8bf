#include "run/report/cupti_paths.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "io/file.hpp"

namespace gpuprobe {
namespace {

std::vector<std::string> matches(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  // The newest version first.
  std::ranges::reverse(paths);
  return paths;
}

std::vector<std::string> installed_folders() {
  std::vector<std::string> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    if (const auto root = environment(variable)) roots.push_back(*root);
  }
  roots.insert(roots.end(),
               {"/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", GPUPROBE_CUDA_INCLUDE "/.."});
  std::vector<std::string> folders;
  for (const std::string& root : roots) {
    for (const char* below :
         {"/extras/CUPTI/lib64", "/lib64", "/lib", "/lib/python3*/site-packages/nvidia/*/lib"}) {
      std::ranges::move(matches(root + below), std::back_inserter(folders));
    }
  }
  return folders;
}

}  // namespace

Count cupti_major(Count cuda_version, std::optional<ComputeCapability> oldest_gpu) {
  const bool before_turing = oldest_gpu && oldest_gpu->sm() < 75;
  return before_turing ? std::min<Count>(12, cuda_version / 1000) : cuda_version / 1000;
}

std::string cupti_advice(Count major) {
  // PyPI's packages have the major version in their names until CUDA 13.
  const std::string package =
      major >= 13 ? cat("'nvidia-cuda-cupti==", major, ".*'") : cat("nvidia-cuda-cupti-cu", major);
  return cat("install CUPTI for CUDA ", major,
             major >= 11 ? cat(" (pip install ", package, ')') : "", ", or name one in ",
             kCuptiVariable);
}

std::vector<std::string> cupti_paths(Count cuda_version,
                                     std::optional<ComputeCapability> oldest_gpu,
                                     std::span<const std::string> loaded) {
  if (const auto chosen = environment(kCuptiVariable)) return {*chosen};
  std::vector<std::string> own;
  for (const std::string& library : loaded) {
    const std::string folder = library.substr(0, library.rfind('/'));
    for (const char* beside : {"", "/../../cuda_cupti/lib", "/../extras/CUPTI/lib64"}) {
      own.push_back(folder + beside);
    }
  }
  const std::vector<std::string> installed = installed_folders();
  std::vector<std::string> paths;
  const auto add = [&](std::span<const std::string> folders, Count major) {
    for (const std::string& folder : folders) {
      const std::string name = cat(folder, "/libcupti.so.", major);
      // Before CUDA 12 the name holds the minor version too.
      for (const std::string& path : major < 12 ? matches(name + ".?") : std::vector{name}) {
        if (access(path.c_str(), R_OK) != 0 || std::ranges::count(paths, path) > 0) continue;
        paths.push_back(path);
      }
    }
  };
  // A CUPTI of a later major version than the driver cannot start.
  constexpr Count kOldestMajor = 10;
  const auto add_majors = [&](Count newest, Count oldest) {
    for (Count major = newest; major >= oldest; --major) add(own, major);
    for (Count major = newest; major >= oldest; --major) {
      if (major >= 12) paths.push_back(cat("libcupti.so.", major));
      add(installed, major);
    }
  };
  const Count preferred = cupti_major(cuda_version, oldest_gpu);
  add_majors(preferred, kOldestMajor);
  // The program may use only the machine's newer GPUs.
  add_majors(cuda_version / 1000, preferred + 1);
  paths.emplace_back("libcupti.so");
  return paths;
}

}  // namespace gpuprobe
