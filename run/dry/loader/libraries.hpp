#pragma once

#include <string_view>

namespace gpuprobe::dry {

// One of NVIDIA's libraries that a dry run replaces. The compilers among them need no GPU, and
// stay real: NVRTC, NVVM and nvJitLink.
struct Library {
  // How its file's name starts.
  std::string_view file;
  std::string_view title;
  // Its status for "not supported".
  int not_supported;
};

constexpr Library kLibraries[] = {
    {"libcuda.so", "the driver", 801},
    {"libcudart.so", "the runtime", 801},
    // As Python wheels rename it.
    {"libcudart-", "the runtime", 801},
    {"libnvidia-ml.so", "NVML", 3},
    {"libcublas", "cuBLAS", 15},
    {"libcudnn", "cuDNN", 3000},
    {"libcudss", "cuDSS", 4},
    {"libcufft", "cuFFT", 16},
    {"libcufile", "cuFile", 5001},
    {"libcupti", "CUPTI", 27},
    {"libcurand", "cuRAND", 999},
    {"libcusolver", "cuSOLVER", 9},
    {"libcusparseLt", "cuSPARSELt", 10},
    {"libcusparse", "cuSPARSE", 10},
    {"libcutensor", "cuTENSOR", 15},
    {"libnccl", "NCCL", 5},
    {"libnpp", "NPP", -2},
    {"libnvinfer", "TensorRT", 0},
    {"libnvjpeg", "nvJPEG", 9},
    {"libnvshmem_host", "NVSHMEM", 3},
};

// Null for any other file.
constexpr const Library* find_library(std::string_view file) {
  if (file.find(".so") == file.npos) return nullptr;
  for (const Library& library : kLibraries) {
    if (file.starts_with(library.file)) return &library;
  }
  return nullptr;
}

}  // namespace gpuprobe::dry
