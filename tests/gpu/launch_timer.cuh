// What time_blocks.cu and time_shapes.cu share.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "../fixtures/model/common.cuh"

inline void must(int status, int line) {
  if (status == 0) return;
  std::fprintf(stderr, "line %d: CUDA error %d\n", line, status);
  std::exit(1);
}
#define MUST(call) must(call, __LINE__)

static __global__ void randomize(float* a) {
  a[blockIdx.x * 256L + threadIdx.x] = (mix(blockIdx.x * 256 + threadIdx.x) >> 8) * 0x1p-24f;
}

inline std::vector<CUfunction> kernels_in(const char* path) {
  CUmodule module;
  unsigned count;
  MUST(cuModuleLoad(&module, path));
  MUST(cuModuleGetFunctionCount(&count, module));
  std::vector<CUfunction> kernels(count);
  MUST(cuModuleEnumerateFunctions(kernels.data(), count, module));
  for (CUfunction kernel : kernels) MUST(cuFuncLoad(kernel));
  return kernels;
}

struct LaunchTimer {
  cudaStream_t stream;
  cudaEvent_t start, stop;

  LaunchTimer() {
    MUST(cudaStreamCreate(&stream));
    MUST(cudaEventCreate(&start));
    MUST(cudaEventCreate(&stop));
  }

  float* random_floats(long count) const {
    float* array;
    MUST(cudaMalloc(&array, count * sizeof(float)));
    // Repeated to bring the clocks up.
    for (int i = 0; i < 500; ++i) randomize<<<count / 256, 256, 0, stream>>>(array);
    return array;
  }

  // Launches run back to back in a graph, so that the host's launch cost stays out of the figure.
  template <class Launch>
  float microseconds(Launch launch, int launches, int repeats) const {
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < launches; ++i) MUST(launch());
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
};
