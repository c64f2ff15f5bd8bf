// What the stand-in driver has room for: memory, stacks, resident blocks and trial launches.
#include "tests/driver/stand_in.hpp"

namespace {

constexpr std::size_t kContext = std::size_t{526} << 20;
constexpr std::size_t kResidentThreads = std::size_t{132} * 2048;
constexpr std::size_t kDefaultStack = 1024;
std::atomic<std::size_t> allocated = 0;
std::atomic<std::size_t> stack_limit = kDefaultStack;

}  // namespace

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = stand_in_number("totalGlobalMem");
  *free = *total - kContext - allocated - (stack_limit - kDefaultStack) * kResidentThreads;
  return CUDA_SUCCESS;
}
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t size,
                     const CUmemAllocationProp*, unsigned long long) {
  allocated += * handle = size;
  return CUDA_SUCCESS;
}
CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  allocated -= handle;
  return CUDA_SUCCESS;
}
CUresult cuCtxGetLimit(std::size_t* value, CUlimit) {
  *value = stack_limit;
  return CUDA_SUCCESS;
}
CUresult cuCtxSetLimit(CUlimit, std::size_t value) {
  stack_limit = value;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevResource(CUcontext, CUdevResource* resource, CUdevResourceType) {
  resource->sm.smCount = stand_in_number("green");
  return CUDA_SUCCESS;
}

// These two answer only where a setting limits them, and leave the rest to the recordings.
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int, std::size_t) {
  *blocks = static_cast<int>(stand_in_number("resident"));
  return *blocks < 32 ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction, const CUlaunchConfig* config) {
  const long multiprocessors = stand_in_number("green");
  if (multiprocessors == 0) return CUDA_ERROR_NOT_SUPPORTED;
  const auto [x, y, z] = config->attrs[0].value.clusterDim;
  *clusters = x * y * z <= 2 ? static_cast<int>(8 * multiprocessors / (x * y * z)) : 0;
  return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  *graph = reinterpret_cast<CUgraph>(&allocated);
  return CUDA_SUCCESS;
}

// Like a driver of CUDA 11, it has only the first version of this.
#undef cuGraphAddKernelNode
extern "C" [[gnu::visibility("default")]] CUresult cuGraphAddKernelNode(
    CUgraphNode*, CUgraph, const CUgraphNode*, std::size_t,
    const CUDA_KERNEL_NODE_PARAMS_v1* launch) {
  const gpuprobe::Dim3 block{launch->blockDimX, launch->blockDimY, launch->blockDimZ};
  return block == launch->func->kernel.required_block.value_or(block) ? CUDA_SUCCESS
                                                                      : CUDA_ERROR_INVALID_VALUE;
}
