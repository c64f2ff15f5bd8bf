#pragma once

#include <gpuprobe/types/device.hpp>
#include <span>

namespace gpuprobe {

// Adds the driver's version and the free memory, which CUDA itself tells only to a context.
// Without NVML they stay unknown.
void add_nvml_facts(std::span<Profile> profiles);

// Appends the MIG instances that are not among the profiles. CUDA shows a process only one of
// them, so these have no `index`.
void add_mig_instances(std::vector<Profile>& profiles);

// The lowest compute capability on this machine. It does not start CUDA. Absent without NVML.
std::optional<ComputeCapability> oldest_gpu();

}  // namespace gpuprobe
