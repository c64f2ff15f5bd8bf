#include "cuda/driver.hpp"

#include <dlfcn.h>

#include "core/base/try.hpp"

namespace gpuprobe {

void* driver_symbol(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  return library == nullptr ? nullptr : dlsym(library, name);
}

Result<> start_driver() {
  if (driver_symbol("cuInit") == nullptr) {
    return unavailable("no NVIDIA driver is installed (libcuda.so.1 was not found)");
  }
  const CUresult result = GPUPROBE_CU(cuInit)(0);
  if (result == CUDA_ERROR_NO_DEVICE) {
    return unavailable("the NVIDIA driver sees no GPU (is CUDA_VISIBLE_DEVICES set?)");
  }
  return cuda_result(result, "the NVIDIA driver did not start");
}

Result<> cuda_result(CUresult result, std::string_view what) {
  if (result == CUDA_SUCCESS) return {};
  const char* name = nullptr;
  GPUPROBE_CU(cuGetErrorName)(result, &name);
  return unavailable(what, ": ", name != nullptr ? name : cat("CUDA error ", int{result}));
}

}  // namespace gpuprobe
