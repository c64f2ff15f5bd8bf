#pragma once

#include <cuda_runtime_api.h>
#include <gpuprobe/gpuprobe.h>

#include <cstddef>
#include <type_traits>

struct CUfunc_st;
struct CUkern_st;

namespace gpuprobe {

// How a kernel is passed to gpuprobe: as a __global__ function, a CUfunction or a CUkernel. It is
// made by conversion for one call, and owns nothing.
class KernelRef {
 public:
  // This is inline because only the program's own copy of the CUDA runtime knows its kernels. It is
  // a template so that programs that use only the driver API need not link the runtime.
  template <class Function,
            std::enable_if_t<std::is_function_v<Function> || std::is_void_v<Function>, int> = 0>
  KernelRef(Function* kernel) {
    function_.host_function = reinterpret_cast<const void*>(kernel);
    function_.runtime_version = CUDART_VERSION;
#if CUDART_VERSION > 12040
    find_kernel_ = [](const void* host_function) {
      const bool had_error = cudaPeekAtLastError() != cudaSuccess;
      cudaKernel_t found = nullptr;
      if (cudaGetKernel(&found, host_function) != cudaSuccess && !had_error) cudaGetLastError();
      return found;
    };
#endif
    // A failed lookup must not hide or add a pending error. Asking for that error costs a quarter
    // of the lookup, so it is skipped for the kernel that this thread found last, which will not
    // fail.
    static thread_local const void* last_found = nullptr;
    const bool had_error =
        last_found != function_.host_function && cudaPeekAtLastError() != cudaSuccess;
    cudaFunction_t handle = nullptr;
    const cudaError_t error = cudaGetFuncBySymbol(&handle, function_.host_function);
    function_.handle = handle;
    last_found = error == cudaSuccess ? function_.host_function : nullptr;
    if (error == cudaSuccess) return;
    failure_ = cudaGetErrorString(error);
    if (!had_error) cudaGetLastError();
  }

  KernelRef(CUfunc_st* function) { function_.handle = function; }
  KernelRef(CUkern_st* kernel) { function_.handle = kernel; }
  // The driver does not show a handle's code. To find its stored values, pass the file or the bytes
  // that it was loaded from.
  KernelRef(void* handle, const char* path) : function_{handle, nullptr, path, nullptr, 0, 0} {}
  KernelRef(void* handle, const void* image, std::size_t size)
      : function_{handle, nullptr, nullptr, image, size, 0} {}
  explicit KernelRef(const gpuprobe_function& function) : function_(function) {}

  const gpuprobe_function& function() const { return function_; }
  // The runtime's error message if it could not load the kernel, or null.
  const char* failure() const { return failure_; }
  // The CUkernel behind a __global__ function, where the runtime may keep its attributes; or null.
  CUkern_st* runtime_kernel() const {
    return find_kernel_ != nullptr ? find_kernel_(function_.host_function) : nullptr;
  }

 private:
  gpuprobe_function function_{};
  const char* failure_ = nullptr;
  CUkern_st* (*find_kernel_)(const void*) = nullptr;
};

}  // namespace gpuprobe
