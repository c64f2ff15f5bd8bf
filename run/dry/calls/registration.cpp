// The hooks that nvcc's host code calls. The toolkit declares them in crt/host_runtime.h.
#include "run/dry/calls/calls.hpp"

namespace gpuprobe::dry {
namespace {

using Lock = std::lock_guard<std::recursive_mutex>;

// Points the host's side of each __managed__ variable at its memory.
void start_managed_variables(const void* fatbin) {
  Gpu::start(this_call->runtime_version());
  for (const auto& [pointer, symbol] : registry().managed_variables) {
    if (symbol.fatbin != fatbin) continue;
    Modules& modules = gpu().modules;
    *pointer = reinterpret_cast<void*>(
        modules.variable_in(modules.of_fatbin(fatbin), symbol.name, cudaErrorInvalidSymbol).start);
  }
}

}  // namespace

// A fatbin's handle is the address that it was registered with. Its kernels stay in the registry
// when it is unregistered: finding them would slow every exit, and a library that is loaded at the
// same address replaces them.
void add_registration_calls(Calls& calls) {
  calls.add_plain("__cudaRegisterFatBinary", [](void* fatbin) { return fatbin; });
  calls.add_plain("__cudaRegisterFatBinaryEnd __cudaRegisterHostVar __cudaRegisterUnifiedTable",
                  [] {});
  calls.add(
      "__cudaUnregisterFatBinary",
      [](const void* fatbin) {
        std::erase_if(registry().managed_variables,
                      [&](const auto& entry) { return entry.second.fatbin == fatbin; });
        if (Gpu::started()) gpu().modules.unload_fatbin(fatbin);
      },
      Needs::kNothing);
  calls.add_plain("__cudaRegisterFunction",
                  [](const void* fatbin, const void* stub, const char*, const char* name) {
                    const Lock lock(call_mutex());
                    registry().kernels[stub] = {fatbin, name};
                  });
  calls.add_plain("__cudaRegisterVar",
                  [](const void* fatbin, const void* variable, const char*, const char* name) {
                    const Lock lock(call_mutex());
                    registry().variables[variable] = {fatbin, name};
                  });
  calls.add_plain("__cudaRegisterManagedVar",
                  [](const void* fatbin, void** pointer, const char*, const char* name) {
                    const Lock lock(call_mutex());
                    registry().managed_variables[pointer] = {fatbin, name};
                  });
  calls.add_plain("__cudaInitModule", [](void* fatbin) -> char {
    return static_cast<char>(
        enter([](void* registered) { start_managed_variables(registered); }, fatbin) == 0);
  });
  // The host function serves as the handle, so that the launch is what fails if it cannot load.
  calls.add(
      "__cudaGetKernel", [](const void** handle, const void* stub) { required(handle) = stub; },
      Needs::kNothing);

  calls.add("cudaGetSymbolAddress", [](Address* address, const void* symbol) {
    required(address) = gpu().modules.variable_of(symbol).start;
  });
  calls.add("cudaGetSymbolSize", [](std::size_t* size, const void* symbol) {
    required(size) = gpu().modules.variable_of(symbol).size;
  });
  calls.add("cudaGetFuncBySymbol cudaGetKernel", [](CUfunction* function, const void* stub) {
    required(function) = &gpu().modules.loadable(stub);
  });
}

}  // namespace gpuprobe::dry
