#pragma once

#include "cli/check/batches.hpp"
#include "cli/check/package_result.hpp"
#include "io/installed.hpp"

namespace gpuprobe {

// As read_installed, with a progress bar. It is an error if no package holds GPU code.
Result<std::optional<Installed>> load_installed(const std::string& path);

// For each package in order, one result for each GPU. The sink gets the results of the kernels that
// were read, without those that their library passes over.
std::vector<PackageResult> check_packages(const Installed& installed, std::span<const Profile> gpus,
                                          const ResultSink& sink);

// Packages that need the same thing done on one GPU.
struct Remedy {
  std::vector<std::string> packages;
  const PackageResult* result = nullptr;
};
// `results` is what check_packages gave for `gpus` GPUs. Those that fail come first.
std::vector<Remedy> remedies_for(std::span<const PackageResult> results, std::size_t gpu,
                                 std::size_t gpus);

}  // namespace gpuprobe
