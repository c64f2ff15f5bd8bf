// An NVML whose functions succeed and say so, which is all that the guard can see of one.
#include <cstdio>

#define GPUPROBE_ANSWER(name) \
  extern "C" __attribute__((visibility("default"))) int name() { return std::puts(#name) < 0; }

GPUPROBE_ANSWER(nvmlDeviceGetCount_v2)
GPUPROBE_ANSWER(nvmlDeviceGetName)
GPUPROBE_ANSWER(nvmlDeviceGetMemoryInfo)
