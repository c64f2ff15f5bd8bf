#pragma once

#include <gpuprobe/types/device.hpp>
#include <span>

namespace gpuprobe {

// Adds the driver's version and the free memory, which CUDA itself tells only to a context.
// Without NVML they stay unknown.
void add_nvml_facts(std::span<Profile> profiles);

}  // namespace gpuprobe
