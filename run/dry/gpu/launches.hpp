#pragma once

#include <span>

#include "run/dry/gpu/modules.hpp"

namespace gpuprobe::dry {

// The runtime's config is laid out like the driver's.
LaunchShape shape_of(const CUlaunchConfig& config);
// Adds what the program has set on the function.
LaunchShape with_settings(const CUfunc_st& function, LaunchShape shape);
Launch launch_of(const CUfunc_st& function, const LaunchShape& shape);

// Judges and counts a launch, and fails with the driver's error if the card refuses it. `handle` is
// a function, a kernel or a host function. `each` and `extra` are as cuLaunchKernel takes them.
KernelWork make_launch(const void* handle, const LaunchShape& asked, void** each, void** extra);

// Executes nothing, but notes what the kernel could have written.
void run_kernel(const KernelWork& work);

// One pointer into `work.arguments` for each parameter.
std::vector<void*> argument_pointers(KernelWork& work);

}  // namespace gpuprobe::dry
