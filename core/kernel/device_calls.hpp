#pragma once

#include <gpuprobe/types/kernel.hpp>

namespace gpuprobe {

// Notes a function that the kernel can reach, if it restricts the launch or takes memory.
inline void note_device_call(std::string_view callee, Kernel& kernel) {
  kernel.calls_printf |= callee == "vprintf" || callee == "__assertfail";
  kernel.calls_malloc |= callee == "malloc";
  kernel.launches_graphs |= callee == "cudaGraphLaunch";
  kernel.device_runtime |= callee.starts_with("__cudaCDP") ||
                           callee.starts_with("__cuda_syscall_cnp") ||
                           callee.starts_with("cudaLaunchDevice");
}

}  // namespace gpuprobe
