#pragma once

#include <gpuprobe/types/check.hpp>

#include "cuda/driver.hpp"

// Reads loaded kernels. None of this disturbs a stream capture or the runtime's last error.
namespace gpuprobe {

// The function that a CUfunction or CUkernel stands for in this thread's context.
Result<CUfunction> function_of(void* handle);

// Absent when the handle is dead, or the driver is older than the attribute.
inline std::optional<Count> function_attribute(CUfunction function,
                                               CUfunction_attribute attribute) {
  int value = 0;
  if (GPUPROBE_CU(cuFuncGetAttribute)(&value, attribute, function) != CUDA_SUCCESS) return {};
  return value;
}

// The mangled name, which the driver owns; empty before CUDA 12.3.
const char* function_name(CUfunction function);

// What the driver tells of a kernel. It has no id, since the driver does not show the code.
Result<Kernel> read_function(CUfunction function, const Profile& gpu);

// No attribute tells of .reqntid, which Triton uses, so this asks a graph to take trial launches.
Result<std::optional<Dim3>> probe_required_block(CUfunction function, const Kernel& kernel);

std::optional<Count> driver_blocks_per_sm(CUfunction function, Threads block, Bytes dynamic_shared);

// Sets the launch's `opt_in`, `carveout` and `non_portable_cluster` from the function's present
// attributes, where the launch depends on them.
void read_function_state(CUfunction function, const Profile& gpu, const Kernel& kernel,
                         Launch& launch);

// Lets the function use this much dynamic shared memory. It never lowers the limit, since that
// would refuse another thread's launch.
Result<> raise_opt_in(CUfunction function, Bytes bytes);

}  // namespace gpuprobe
