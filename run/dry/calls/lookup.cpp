// Finding functions by name, and the errors' texts.
#include <dlfcn.h>

#include <cerrno>
#include <set>

#include "core/base/text.hpp"
#include "io/locations.hpp"
#include "run/dry/calls/calls.hpp"
#include "run/dry/loader/facade.hpp"
#include "run/dry/loader/folder.hpp"
#include "run/ledger/libraries.hpp"

namespace gpuprobe::dry {
namespace {

// All of CUDA's and NVML's functions, so that a call that is not modelled can be named.
constexpr std::string_view kDeclared[] = {
#include "cuda_functions.inc"
#include "run/dry/calls/nvml_functions.inc"
};

// The CUDA that brought a new form of a function, where programs still ask for the older one.
// Source: cudaTypedefs.h.
constexpr std::pair<std::string_view, int> kNewForms[] = {
    {"cuCtxCreate_v3", 11040},
    {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},
    {"cuGetProcAddress_v2", 12000},
    {"cuGraphAddDependencies_v2", 12030},
    {"cuGraphAddKernelNode_v2", 12000},
    {"cuGraphAddNode_v2", 12030},
    {"cuGraphExecKernelNodeSetParams_v2", 12000},
    {"cuGraphExecUpdate_v2", 12000},
    {"cuGraphGetEdges_v2", 12030},
    {"cuGraphKernelNodeGetParams_v2", 12000},
    {"cuGraphKernelNodeSetParams_v2", 12000},
    {"cuGraphNodeGetDependencies_v2", 12030},
    {"cuGraphNodeGetDependentNodes_v2", 12030},
    {"cuGraphRemoveDependencies_v2", 12030},
    {"cuMemAdvise_v2", 12020},
    {"cuMemPrefetchAsync_v2", 12020},
    {"cuStreamGetCaptureInfo_v2", 11030},
    {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamGetCtx_v2", 12050},
    {"cuStreamUpdateCaptureDependencies_v2", 12030},
};

void* driver_function_named(const char* name, Count version, std::uint64_t flags) {
  static void* const driver = dlopen(kDriverName.data(), RTLD_LAZY);
  const bool per_thread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
  for (const char* suffix : {"_v4", "_v3", "_v2", ""}) {
    const std::string symbol = cat(name, suffix);
    const auto* form =
        std::ranges::find(kNewForms, symbol, &std::pair<std::string_view, int>::first);
    if (form != std::end(kNewForms) && version < form->second) continue;
    if (void* function = dlsym(driver, cat(symbol, per_thread ? "_ptsz" : "").c_str()))
      return function;
  }
  return nullptr;
}

void look_up(const char* name, void** function, Count version, std::uint64_t flags, int* status) {
  required(function) = driver_function_named(&required(name), version, flags);
  give(status,
       *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

// The tables are private to NVIDIA. Its compilers do without them, but its runtime cannot start.
void refuse_export_table(const void** table, const CUuuid*) {
  required(table) = nullptr;
  const std::string caller = calling_library();
  const auto is_caller = [&](const char* compiler) { return caller.starts_with(compiler); };
  if (std::ranges::none_of(std::array{"libnvrtc", "libnvJitLink", "libnvvm"}, is_caller)) {
    witness().static_runtime(caller);
  }
  throw Failure{cudaErrorNotSupported};
}

template <class Belongs>
Exports exports_of(std::string_view soname, Belongs belongs) {
  std::set<std::string_view> names(std::begin(kDeclared), std::end(kDeclared));
  for (const auto& [name, entry] : calls().entries()) names.insert(name.substr(0, name.find('@')));
  Exports exports{.soname = std::string(soname), .versions = {std::string(soname)}};
  for (const std::string_view name : names) {
    if (!belongs(name)) continue;
    for (const char* suffix : {"", "_ptsz", "_ptds"})
      exports.functions.push_back(cat(name, suffix));
  }
  return exports;
}

Result<> write_facades(const std::string& folder) {
  const auto of_runtime = [](std::string_view name) { return name.find("cuda") <= 2; };
  const auto of_nvml = [](std::string_view name) { return name.starts_with("nvml"); };
  const auto of_driver = [&](std::string_view name) { return !of_runtime(name) && !of_nvml(name); };
  const auto write = [&](std::string_view place, const Exports& exports) -> Result<> {
    const std::string path = cat(folder, place, '/', exports.soname);
    GPUPROBE_TRY(make_folder_for(path, 0700));
    return write_facade(path, exports, cat(folder, '/', kStandInsName));
  };
  GPUPROBE_TRY(write("", exports_of(kDriverName, of_driver)));
  GPUPROBE_TRY(write("", exports_of(kNvmlName, of_nvml)));
  GPUPROBE_TRY(write(kSpareRuntimes, exports_of("libcudart.so.12", of_runtime)));
  return write(kSpareRuntimes, exports_of("libcudart.so.13", of_runtime));
}

}  // namespace

void add_lookup_calls(Calls& calls) {
  using Flags = unsigned long long;
  calls.add(
      "cuGetProcAddress_v2",
      [](const char* name, void** function, int version, Flags flags, int* status) {
        look_up(name, function, version, flags, status);
      },
      Needs::kNothing);
  calls.add(
      "cuGetProcAddress",
      [](const char* name, void** function, int version, Flags flags) {
        look_up(name, function, version, flags, nullptr);
        require(*function != nullptr, cudaErrorSymbolNotFound);
      },
      Needs::kNothing);
  calls.add(
      "cudaGetDriverEntryPoint",
      [](const char* name, void** function, Flags flags, int* status) {
        const Route& route = *this_call;
        look_up(name, function, route.major * 1000 + route.minor.value_or(9) * 10, flags, status);
      },
      Needs::kDriver);
  calls.add(
      "cudaGetDriverEntryPointByVersion",
      [](const char* name, void** function, unsigned version, Flags flags, int* status) {
        look_up(name, function, version, flags, status);
      },
      Needs::kDriver);
  calls.add(
      "cuGetExportTable",
      [](const void** table, const CUuuid* id) { refuse_export_table(table, id); },
      Needs::kNothing);

  calls.add(
      "cuGetErrorName",
      [](int code, const char** name) {
        require((required(name) = driver_error_name(code)) != nullptr);
      },
      Needs::kNothing);
  calls.add(
      "cuGetErrorString",
      [](int code, const char** text) {
        required(text) = driver_error_name(code) != nullptr ? error_message(code) : nullptr;
        require(*text != nullptr);
      },
      Needs::kNothing);
  calls.add_plain("cudaGetErrorName", [](int code) { return runtime_error_name(code); });
  calls.add_plain("cudaGetErrorString", [](int code) { return error_message(code); });
  calls.add_plain("cudaPeekAtLastError", [] { return last_error; });
  calls.add_plain("cudaGetLastError", [] {
    if (last_error == cudaErrorMemoryAllocation) {
      const std::lock_guard lock(call_mutex());
      gpu().memory.failure_was_noticed();
    }
    return std::exchange(last_error, cudaSuccess);
  });
}

}  // namespace gpuprobe::dry

int gpuprobe_dry_write_facades(const char* folder) {
  return gpuprobe::dry::write_facades(folder) ? 0 : errno;
}
