// The stand-in driver's contexts, modules and functions. Like the real one, it reuses the addresses
// of what was unloaded.
#include <deque>
#include <mutex>

#include "io/binary.hpp"
#include "tests/driver/stand_in.hpp"

struct CUctx_st {
  std::atomic<unsigned long long> id;
};
struct CUmod_st {
  std::vector<gpuprobe::Kernel> kernels;
};

namespace {

std::array<CUctx_st, 16> primary_contexts;
std::atomic<unsigned long long> last_context_id;
thread_local CUcontext current = nullptr;
std::mutex mutex;
std::deque<CUfunc_st> functions;
std::deque<CUmod_st> modules;
std::deque<CUkern_st> library_kernels;

void load_attributes(CUfunc_st& function, const gpuprobe::Kernel& kernel) {
  const gpuprobe::Dim3 cluster = kernel.cluster.value_or(gpuprobe::Dim3{0, 0, 0});
  // In the order of CUfunction_attribute.
  const std::array<std::int64_t, CU_FUNC_ATTRIBUTE_MAX> values{*kernel.max_threads,
                                                               *kernel.static_shared,
                                                               0,
                                                               kernel.stack.value_or(0),
                                                               *kernel.registers,
                                                               90,
                                                               90,
                                                               0,
                                                               49152 - *kernel.static_shared,
                                                               -1,
                                                               kernel.explicit_cluster,
                                                               cluster.x,
                                                               cluster.y,
                                                               cluster.z};
  for (std::size_t i = 0; i < values.size(); ++i) {
    function.attributes[i] = static_cast<int>(values[i]);
    function.hides_kernel[i] = false;
  }
}

bool may_set(const CUfunc_st& function, CUfunction_attribute attribute, int value) {
  return attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
             ? value + *function.kernel.static_shared <= 232448
             : attribute >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
                   attribute < CU_FUNC_ATTRIBUTE_MAX;
}

}  // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = &primary_contexts.at(device);
  if ((*context)->id == 0) (*context)->id = ++last_context_id;
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  primary_contexts.at(device).id = 0;
  const std::lock_guard lock(mutex);
  for (CUfunc_st& function : functions) function.module = nullptr;
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  current = context;
  return CUDA_SUCCESS;
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = current;
  return CUDA_SUCCESS;
}
CUresult cuCtxGetDevice(CUdevice* device) {
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  *device = static_cast<CUdevice>(current - primary_contexts.data());
  return CUDA_SUCCESS;
}
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  if (context == nullptr) context = current;
  if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  *id = context->id;
  return *id == 0 ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_SUCCESS;
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  auto file = gpuprobe::read_binary(path, {.sm = 90});
  if (!file) return CUDA_ERROR_INVALID_IMAGE;
  const std::lock_guard lock(mutex);
  *module = &modules.emplace_back(CUmod_st{std::move(file->kernels)});
  return CUDA_SUCCESS;
}
CUresult cuModuleUnload(CUmodule module) {
  const std::lock_guard lock(mutex);
  for (CUfunc_st& function : functions) {
    if (function.module == module) function.module = nullptr;
  }

  return CUDA_SUCCESS;
}
CUresult cuModuleGetFunction(CUfunction* result, CUmodule module, const char* name) {
  const std::lock_guard lock(mutex);
  CUfunction unused = nullptr;
  for (CUfunc_st& function : functions) {
    *result = &function;
    if (function.module == module && function.kernel.name == name) return CUDA_SUCCESS;
    if (function.module == nullptr && unused == nullptr) unused = &function;
  }
  for (const gpuprobe::Kernel& kernel : module->kernels) {
    if (kernel.name != name || kernel.image != gpuprobe::ImageKind::kCubin) continue;
    *result = unused != nullptr ? unused : &functions.emplace_back();
    (*result)->kernel = kernel;
    (*result)->module = module;
    load_attributes(**result, kernel);
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  if (function->module == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  *name = function->kernel.name.c_str();
  return CUDA_SUCCESS;
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  if (function->module == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  if (attribute >= CU_FUNC_ATTRIBUTE_MAX) return CUDA_ERROR_INVALID_VALUE;
  *value = function->attributes[attribute];
  return CUDA_SUCCESS;
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  if (function->module == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  if (!may_set(*function, attribute, value)) return CUDA_ERROR_INVALID_VALUE;
  function->attributes[attribute] = value;
  function->hides_kernel[attribute] = true;
  return CUDA_SUCCESS;
}

// A module serves as a library.
CUresult cuLibraryGetKernel(CUkernel* result, CUlibrary library, const char* name) {
  CUfunction function = nullptr;
  const CUresult found = cuModuleGetFunction(&function, reinterpret_cast<CUmodule>(library), name);
  if (found != CUDA_SUCCESS) return found;
  const std::lock_guard lock(mutex);
  *result = &library_kernels.emplace_back();
  (*result)->function = function;
  load_attributes(**result, function->kernel);
  return CUDA_SUCCESS;
}
CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  const std::lock_guard lock(mutex);
  for (const CUkern_st& known : library_kernels) {
    if (&known != kernel) continue;
    *function = known.function;
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_HANDLE;
}
CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice) {
  *value = kernel->attributes.at(attribute);
  return CUDA_SUCCESS;
}
CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice) {
  if (!may_set(*kernel->function, attribute, value)) return CUDA_ERROR_INVALID_VALUE;
  kernel->attributes[attribute] = value;
  if (!kernel->function->hides_kernel[attribute]) kernel->function->attributes[attribute] = value;
  return CUDA_SUCCESS;
}
