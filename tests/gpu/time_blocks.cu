// Times every kernel of the given cubins at each size and block, and prints the table that
// tests/fixtures/model holds. The kernels follow tests/fixtures/model/common.cuh.
//
//   nvcc -O2 -arch=native tests/gpu/time_blocks.cu -lcuda -o time_blocks && ./time_blocks *.cubin
#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "../fixtures/model/common.cuh"

namespace {

constexpr long kSizes[] = {8192, 24000, 65536, 262144, 1048576, 5000000, 33554432};
constexpr long kFloats = 4 * 33554432L + (1 << 20);

void must(int status, int line) {
  if (status == 0) return;
  std::fprintf(stderr, "time_blocks.cu:%d: CUDA error %d\n", line, status);
  std::exit(1);
}
#define MUST(call) must(call, __LINE__)

__global__ void randomize(float* a) {
  a[blockIdx.x * 256L + threadIdx.x] = (mix(blockIdx.x * 256 + threadIdx.x) >> 8) * 0x1p-24f;
}

struct Bench {
  float *a, *o;
  cudaStream_t stream;
  cudaEvent_t start, stop;

  // Launches run back to back in a graph, so that the host's launch cost stays out of the figure.
  float microseconds(CUfunction kernel, long n, int block, int launches, int repeats) {
    void* arguments[] = {&a, &o, &n};
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < launches; ++i)
      MUST(cuLaunchKernel(kernel, (n + block - 1) / block, 1, 1, block, 1, 1, 0, stream, arguments,
                          nullptr));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&runnable, graph));
    MUST(cudaGraphUpload(runnable, stream));
    float least = 1e30f;
    for (int i = 0; i < repeats; ++i) {
      float ms;
      MUST(cudaEventRecord(start, stream));
      MUST(cudaGraphLaunch(runnable, stream));
      MUST(cudaEventRecord(stop, stream));
      MUST(cudaEventSynchronize(stop));
      MUST(cudaEventElapsedTime(&ms, start, stop));
      least = std::min(least, ms);
    }
    MUST(cudaGraphExecDestroy(runnable));
    MUST(cudaGraphDestroy(graph));
    return least * 1000 / launches;
  }

  // One row for each size: the times of blocks 32, 64, ... as far as the kernel allows.
  void print(CUfunction kernel) {
    const char* name;
    int registers, shared, largest, grid, occupancy_block;
    MUST(cuFuncLoad(kernel));
    MUST(cuFuncGetName(&name, kernel));
    MUST(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel));
    MUST(cuFuncGetAttribute(&shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel));
    MUST(cuFuncGetAttribute(&largest, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel));
    MUST(cuOccupancyMaxPotentialBlockSize(&grid, &occupancy_block, kernel, nullptr, 0, 0));
    MUST(cudaMemsetAsync(o, 0, kFloats * sizeof(float), stream));
    for (long n : kSizes) {
      const float once = microseconds(kernel, n, 256, 2, 1);
      const int launches = std::clamp(int(600 / once), 1, 100);
      std::printf("%s\t%d\t%d\t%ld\t%d\t", name, registers, shared, n, occupancy_block);
      for (int block = 32; block <= largest; block += 32)
        std::printf(block == 32 ? "%.4g" : " %.4g",
                    microseconds(kernel, n, block, launches, once > 2000 ? 1 : 3));
      std::printf("\n");
      std::fflush(stdout);
    }
  }
};

}  // namespace

int main(int count, char** paths) {
  Bench bench;
  MUST(cudaMalloc(&bench.a, kFloats * sizeof(float)));
  MUST(cudaMalloc(&bench.o, kFloats * sizeof(float)));
  MUST(cudaStreamCreate(&bench.stream));
  MUST(cudaEventCreate(&bench.start));
  MUST(cudaEventCreate(&bench.stop));
  // Repeated to bring the clocks up.
  for (int i = 0; i < 500; ++i) randomize<<<kFloats / 256, 256, 0, bench.stream>>>(bench.a);
  std::printf("kernel\tregisters\tstatic_shared\telements\toccupancy_api_block\tmicroseconds\n");
  for (int i = 1; i < count; ++i) {
    CUmodule module;
    unsigned kernel_count;
    MUST(cuModuleLoad(&module, paths[i]));
    MUST(cuModuleGetFunctionCount(&kernel_count, module));
    std::vector<CUfunction> kernels(kernel_count);
    MUST(cuModuleEnumerateFunctions(kernels.data(), kernel_count, module));
    for (CUfunction kernel : kernels) bench.print(kernel);
  }
}
