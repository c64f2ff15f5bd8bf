#pragma once

#include "run/dry/gpu/device_memory.hpp"
#include "run/dry/gpu/module_image.hpp"

namespace gpuprobe::dry {

// What is counted and returned when a launch of a known shape comes again.
struct JudgedShape {
  Count* launches = nullptr;
  std::vector<Count*> findings;
  bool unknown = false;
  cudaError_t error = cudaSuccess;
};

// What a program can set on a function.
struct FunctionSettings {
  std::optional<Bytes> opt_in;
  std::optional<Count> carveout;
  int cache_config = CU_FUNC_CACHE_PREFER_NONE;
  bool non_portable_cluster = false;
  int cluster_policy = 0;
  Dim3 cluster{0, 0, 0};
};

}  // namespace gpuprobe::dry

// It serves as a CUkernel too.
struct CUfunc_st : gpuprobe::dry::LoadedKernel {
  CUmodule module = nullptr;
  // The host function by which the runtime knows it.
  const void* host_stub = nullptr;
  gpuprobe::dry::FunctionSettings settings;
  // 0 until the journal has it.
  gpuprobe::Count number = 0;
  std::unordered_map<gpuprobe::LaunchShape, gpuprobe::dry::JudgedShape, gpuprobe::LaunchShape::Hash>
      shapes;

  // Short enough to print.
  std::string title() const;
};

// It serves as a CUlibrary too.
struct CUmod_st {
  // `bytes` lies in `copy`, unless the program's file holds it.
  std::string copy;
  std::string_view bytes;
  // The separately compiled fatbins that it was linked from.
  std::vector<std::string_view> parts;
  // Null for a library, which outlives contexts.
  CUcontext context = nullptr;
  std::unique_ptr<gpuprobe::dry::ModuleImage> image;
  std::unordered_map<std::string, CUfunction> functions;
  // Absent until the module is first used.
  std::optional<std::map<std::string, gpuprobe::dry::Address>> variables;
};

namespace gpuprobe::dry {

// What nvcc's code registers with the runtime as a program starts, before there is any GPU.
struct Registry {
  struct Symbol {
    // As __cudaRegisterFatBinary was given it.
    const void* fatbin;
    const char* name;
  };
  // By host address.
  std::unordered_map<const void*, Symbol> kernels;
  std::unordered_map<const void*, Symbol> variables;
  // By the address of the host's pointer to the variable.
  std::unordered_map<void**, Symbol> managed_variables;
};
Registry& registry();

// Loaded code. As with the driver, a kernel is read when it is first asked for. Not thread-safe.
class Modules {
 public:
  // `image` is as cuModuleLoadData takes it.
  CUmodule load(std::string_view image, CUcontext context);
  CUmodule of_fatbin(const void* registered);
  void unload(CUmodule module);
  void unload_fatbin(const void* registered);
  void unload_context(CUcontext context);
  const ModuleImage& image_of(CUmodule module);

  // Fails if no image has the kernel. If another card's has, its `image_verdict` fails.
  CUfunc_st& function_in(CUmodule module, const std::string& name);
  // Takes a CUfunction, a CUkernel or a host function.
  CUfunc_st& function_of(const void* handle);
  // As function_of, and fails unless the card can load it.
  CUfunc_st& loadable(const void* handle);
  bool is_kernel_name(std::string_view demangled) const;

  // Puts the module's variables on the card, the first time.
  const std::map<std::string, Address>& variables_of(CUmodule module);
  const Allocation& variable_in(CUmodule module, const std::string& name, cudaError_t if_absent);
  const Allocation& variable_of(const void* host_variable);

 private:
  Handles<CUmod_st> modules_;
  Handles<CUfunc_st> functions_;
  std::unordered_map<const void*, CUmodule> by_fatbin_;
  std::unordered_map<const void*, CUfunction> by_host_stub_;
};

// Fails with the result's error if it refuses, and tells the witness why.
void require_accepted(const CheckResult& result, const std::string& subject);

}  // namespace gpuprobe::dry
