// Adds memory, launches, graphs and events to the stand-in driver. Every kernel copies its first
// argument to its second, and its block decides how that goes: 32 drops an element, 64 faults, 96
// hangs, and the rest take longer the further they are from 640.
#pragma GCC visibility push(default)
#include <cuda.h>
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);
#pragma GCC visibility pop
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/base/text.hpp"
#include "io/file.hpp"

struct CUevent_st {
  double ms;
};

namespace {

CUresult fault = CUDA_SUCCESS;
double clock_ms = 0;
// There is one graph at a time.
double graph_ms = 0;

}  // namespace

// NVRTC calls this in any driver that it finds.
CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const auto& elf = *static_cast<const Elf64_Ehdr*>(image);
  const std::size_t size = std::max(elf.e_shoff + elf.e_shnum * sizeof(Elf64_Shdr),
                                    elf.e_phoff + elf.e_phnum * sizeof(Elf64_Phdr));
  const gpuprobe::Descriptor file(memfd_create("cubin", 0));
  if (!gpuprobe::write_all(file.get(), {static_cast<const char*>(image), size}))
    return CUDA_ERROR_UNKNOWN;
  return cuModuleLoad(module, gpuprobe::cat("/proc/self/fd/", file.get()).c_str());
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t size) {
  *address = reinterpret_cast<CUdeviceptr>(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  return fault;
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t size) {
  std::memcpy(reinterpret_cast<void*>(to), from, size);
  return fault;
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t size) {
  std::memcpy(to, reinterpret_cast<void*>(from), size);
  return fault;
}

CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned block, unsigned,
                        unsigned, unsigned, CUstream, void** arguments, void**) {
  // A test of how arguments are laid out names a file for the first bytes of the fourth.
  if (const char* path = std::getenv("STAND_IN_FOURTH_ARGUMENT"))
    (void)gpuprobe::write_file(path, {static_cast<const char*>(arguments[3]), 48});
  const long count = *static_cast<long*>(arguments[2]) - (block == 32 ? 1 : 0);
  std::copy_n(*static_cast<float**>(arguments[0]), count, *static_cast<float**>(arguments[1]));
  if (block == 64) fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  while (block == 96) pause();
  graph_ms += 0.1 + std::abs(block - 640.0) / 1000;
  return CUDA_SUCCESS;
}
CUresult cuCtxSynchronize() { return fault; }

CUresult cuStreamCreate(CUstream*, unsigned) { return fault; }
CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode) {
  graph_ms = 0;
  return fault;
}
CUresult cuStreamEndCapture(CUstream, CUgraph*) { return fault; }
CUresult cuGraphInstantiateWithFlags(CUgraphExec*, CUgraph, unsigned long long) { return fault; }
CUresult cuGraphUpload(CUgraphExec, CUstream) { return fault; }
CUresult cuGraphLaunch(CUgraphExec, CUstream) {
  clock_ms += graph_ms;
  return fault;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  *event = new CUevent_st;
  return fault;
}
CUresult cuEventDestroy(CUevent event) {
  delete event;
  return fault;
}
CUresult cuEventRecord(CUevent event, CUstream) {
  event->ms = clock_ms;
  return fault;
}
CUresult cuEventSynchronize(CUevent) { return fault; }
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent stop) {
  *ms = static_cast<float>(stop->ms - start->ms);
  return fault;
}
