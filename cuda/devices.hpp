#pragma once

#include <gpuprobe/types/device.hpp>

#include "cuda/driver.hpp"

namespace gpuprobe {

// Every GPU that this process can see, with all of its attributes. Makes no context.
Result<std::vector<Profile>> probe_devices();

// One GPU's limits, without its `attributes` and what NVML adds. The driver has been started.
Result<Profile> read_device(CUdevice device);

// The GPU of this thread's context, with the multiprocessors that the context may use.
Result<Profile> read_current_device();

// Unique in the process, even after a reset. Null means this thread's context; 0 means there is
// none.
unsigned long long context_id(CUcontext context = nullptr);

}  // namespace gpuprobe
