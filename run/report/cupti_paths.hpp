#pragma once

#include <gpuprobe/types/basic.hpp>
#include <span>

namespace gpuprobe {

constexpr const char* kCuptiVariable = "GPUPROBE_CUPTI";

// The major version of CUPTI to prefer under a driver that runs CUDA `cuda_version`. It is the
// driver's own, except that CUPTI 13 has dropped the GPUs before Turing.
Count cupti_major(Count cuda_version, std::optional<ComputeCapability> oldest_gpu);

// How to get a CUPTI of this major version.
std::string cupti_advice(Count major);

// The CUPTI libraries to try, best first. If GPUPROBE_CUPTI is set, it is the only one. Otherwise
// those beside `loaded`, the program's own CUDA libraries, come before the installed toolkits'.
// A name without a slash is left to the loader.
std::vector<std::string> cupti_paths(Count cuda_version,
                                     std::optional<ComputeCapability> oldest_gpu,
                                     std::span<const std::string> loaded = {});

}  // namespace gpuprobe
