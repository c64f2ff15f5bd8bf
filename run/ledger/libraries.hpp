#pragma once

#include <string>
#include <string_view>
#include <vector>

// What is loaded in this process.
namespace gpuprobe {

// The paths of the libraries whose file names start with `prefix`.
std::vector<std::string> loaded_libraries(std::string_view prefix);

// The file name of the program or library that holds the address. Empty for the heap.
std::string library_at(const void* address);

// The file name of the nearest caller on this thread's stack that is not CUDA or gpuprobe.
std::string calling_library();

// The driver, the runtime, CUPTI and gpuprobe's own libraries. Here and below, `library` is a file
// name.
bool is_cuda_or_guard(std::string_view library);

// cuBLAS, cuDNN and NVIDIA's other libraries, which choose their kernels by architecture.
bool is_nvidia_library(std::string_view library);

// Whether the library keeps freed memory for later, and gives it back when an allocation fails.
bool caches_allocations(std::string_view library);

// Whether a compiler of GPU code is loaded, such as NVRTC or Triton.
bool has_run_time_compiler();

}  // namespace gpuprobe
