#pragma once

#include "run/dry/gpu/modules.hpp"

namespace gpuprobe::dry {

// Reports a pointer argument that is misaligned, or that a failed allocation left null. Returns
// the fault that the kernel would end in, if that is sure.
cudaError_t fault_from_pointers(const CUfunc_st& function, const KernelWork& work);

}  // namespace gpuprobe::dry
