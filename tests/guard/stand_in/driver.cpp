// The calls that only the guard makes. A graph node's handle points to its parameters.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <unistd.h>

#include "tests/guard/stand_in/cupti.hpp"

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  stand_in_forbid_callback();
  // As a driver that waits for a lock which the program's own call holds.
  while (node == nullptr) pause();
  *parameters = *reinterpret_cast<const CUDA_KERNEL_NODE_PARAMS*>(node);
  return CUDA_SUCCESS;
}

// The guard makes this call whenever it reads a context.
CUresult cuCtxGetExecAffinity(CUexecAffinityParam*, CUexecAffinityType) {
  stand_in_forbid_callback();
  return CUDA_ERROR_NOT_SUPPORTED;
}
