#pragma once

#include <gpuprobe/types/basic.hpp>
#include <span>

namespace gpuprobe {

constexpr const char* kCuptiVariable = "GPUPROBE_CUPTI";

// The CUPTI libraries to try, best first, for a driver that runs CUDA `cuda_version`: the one in
// GPUPROBE_CUPTI alone if that is set; else those beside `loaded`, the program's own CUDA
// libraries, and then the installed toolkits'. A name without a slash is left to the loader.
std::vector<std::string> cupti_paths(Count cuda_version, std::span<const std::string> loaded = {});

}  // namespace gpuprobe
