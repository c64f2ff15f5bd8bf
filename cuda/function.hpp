#pragma once

#include <gpuprobe/types/check.hpp>

#include "core/rules/judgement.hpp"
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

// From __cluster_dims__, or from the attributes that a program may set at any time.
std::optional<Dim3> required_cluster(CUfunction function);

std::optional<Count> driver_blocks_per_sm(CUfunction function, Threads block, Bytes dynamic_shared);

// What the driver says of a cooperative or clustered launch in this thread's context.
Residency ask_residency(CUfunction function, const Kernel& kernel, const Launch& launch);

// Sets the launch's `opt_in`, `carveout` and `non_portable_cluster` from the function's present
// attributes, where the launch depends on them.
void read_function_state(CUfunction function, const Profile& gpu, const Kernel& kernel,
                         Launch& launch);

// The CUkernel that a function is one context's copy of, if there is one and it is known.
struct Owner {
  CUkernel kernel = nullptr;
  CUdevice device = 0;
};

// Raises an attribute. It never lowers one, since the driver could then refuse another thread's
// launch. CUDA 13's cudaFuncSetAttribute sets values on the CUkernel, and a value on the CUfunction
// would hide all that the program sets later. So the value goes on the CUkernel if there is one.
Result<> raise_attribute(CUfunction function, const Owner& owner, CUfunction_attribute attribute,
                         Count value);

// Lets the function use this much dynamic shared memory.
inline Result<> raise_opt_in(CUfunction function, Bytes bytes, const Owner& owner = {}) {
  return raise_attribute(function, owner, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
}

}  // namespace gpuprobe
