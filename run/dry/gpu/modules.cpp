#include "run/dry/gpu/modules.hpp"

#include "core/kernel/index.hpp"
#include "run/dry/gpu/gpu.hpp"
#include "run/ledger/libraries.hpp"
#include "run/ledger/module_code.hpp"
#include "run/report/kernel_title.hpp"

std::string CUfunc_st::title() const { return gpuprobe::kernel_title(kernel); }

namespace gpuprobe::dry {

namespace {

// Source: fatbinary_section.h.
std::vector<std::string_view> parts_of(const void* registered) {
  constexpr int kLinkedVersion = 2;
  struct Wrapper {
    int magic;
    int version;
    const void* fatbin;
    const void* const* parts;
  };
  const auto& wrapper = *static_cast<const Wrapper*>(registered);
  std::vector<std::string_view> parts;
  if (wrapper.version != kLinkedVersion || wrapper.parts == nullptr) return parts;
  for (const void* const* part = wrapper.parts; *part != nullptr; ++part)
    parts.push_back(image_bytes(*part));
  return parts;
}

}  // namespace

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void require_accepted(const CheckResult& result, const std::string& subject) {
  if (result.verdict != Verdict::kFails) return;
  witness().refuse_call(result, subject);
  throw Failure{error_named(result.cuda_error.value_or("cudaErrorInvalidValue"))};
}

CUmodule Modules::load(std::string_view image, CUcontext context) {
  if (has_run_time_compiler()) witness().adapted(Adaptation::kCompiledAtRunTime);
  CUmodule module = modules_.add({.copy = std::string(image), .context = context});
  module->bytes = module->copy;
  return module;
}

CUmodule Modules::of_fatbin(const void* registered) {
  CUmodule& module = by_fatbin_[registered];
  if (module == nullptr)
    module = modules_.add({.bytes = image_bytes(registered), .parts = parts_of(registered)});
  return module;
}

void Modules::unload(CUmodule module) {
  for (const auto& [name, function] : modules_.at(module).functions) {
    by_host_stub_.erase(function->host_stub);
    functions_.erase(function);
  }
  if (module->variables) {
    for (const auto& [name, address] : *module->variables) gpu().memory.free(address);
  }
  gpu().memory.ledger().remove_module(module);
  modules_.erase(module);
}

void Modules::unload_fatbin(const void* registered) {
  if (const auto loaded = by_fatbin_.extract(registered)) unload(loaded.mapped());
}

void Modules::unload_context(CUcontext context) {
  std::vector<CUmodule> owned;
  modules_.for_each([&](CUmod_st& module) {
    if (module.context == context) owned.push_back(&module);
  });
  for (CUmodule module : owned) unload(module);
  if (context != &gpu().contexts.primary()) return;
  functions_.for_each([](CUfunc_st& function) { function.settings = {}; });
}

const ModuleImage& Modules::image_of(CUmodule module) {
  if (!modules_.at(module).image)
    module->image = std::make_unique<ModuleImage>(module->bytes, gpu().card.profile, module->parts);
  return *module->image;
}

CUfunc_st& Modules::function_in(CUmodule module, const std::string& name) {
  const auto known = modules_.at(module).functions.find(name);
  if (known != module->functions.end()) return *known->second;
  std::optional<LoadedKernel> loaded = image_of(module).load(name);
  if (!loaded) throw Failure{cudaErrorSymbolNotFound};
  return *(module->functions[name] = functions_.add({*std::move(loaded), module}));
}

CUfunc_st& Modules::function_of(const void* handle) {
  if (const auto known = by_host_stub_.find(handle); known != by_host_stub_.end())
    return *known->second;
  if (CUfunction function = functions_.find(handle)) return *function;
  const auto registered = registry().kernels.find(handle);
  require(registered != registry().kernels.end(), cudaErrorInvalidDeviceFunction);
  CUfunc_st& function = function_in(of_fatbin(registered->second.fatbin), registered->second.name);
  function.host_stub = handle;
  return *(by_host_stub_[handle] = &function);
}

CUfunc_st& Modules::loadable(const void* handle) {
  CUfunc_st& function = function_of(handle);
  if (function.image_verdict.verdict == Verdict::kFails)
    require_accepted(function.image_verdict, function.title());
  return function;
}

bool Modules::is_kernel_name(std::string_view demangled) const {
  bool found = false;
  functions_.for_each([&](const CUfunc_st& function) {
    found |= demangled == function.kernel.demangled || demangled == short_name(function.kernel);
  });
  return found;
}

const std::map<std::string, Address>& Modules::variables_of(CUmodule module) {
  if (modules_.at(module).variables) return module->variables.value();
  using Space = DeviceVariable::Space;
  const std::vector<DeviceVariable> variables = image_of(module).variables();
  DeviceMemory& memory = gpu().memory;
  Bytes globals = 0;
  for (const DeviceVariable& variable : variables) {
    if (variable.space == Space::kGlobal)
      globals = saturating_add(globals, allocation_size(variable.size));
  }
  if (globals > 0) memory.add_module(module, globals);

  auto& addresses = module->variables.emplace();
  for (const auto& [name, size, space, initial] : variables) {
    const auto kind = space == Space::kManaged    ? Allocation::Kind::kManaged
                      : space == Space::kConstant ? Allocation::Kind::kConstant
                                                  : Allocation::Kind::kVariable;
    if (size == 0 || addresses.contains(name)) continue;
    const Address address = addresses[name] = memory.reserve({kind, size});
    memory.initialise(address, initial);
    // The module's kernels know its address without being told.
    memory.expose(address);
  }
  return addresses;
}

const Allocation& Modules::variable_in(CUmodule module, const std::string& name,
                                       cudaError_t if_absent) {
  const auto found = variables_of(module).find(name);
  if (found != variables_of(module).end()) return required(gpu().memory.find(found->second));
  require_accepted(image_of(module).verdict(), name);
  throw Failure{if_absent};
}

const Allocation& Modules::variable_of(const void* host_variable) {
  const auto registered = registry().variables.find(host_variable);
  if (registered != registry().variables.end()) {
    return variable_in(of_fatbin(registered->second.fatbin), registered->second.name,
                       cudaErrorInvalidSymbol);
  }
  // A managed variable's host address is its device address.
  const Allocation* managed = gpu().memory.find(reinterpret_cast<Address>(host_variable));
  require(managed != nullptr && managed->kind == Allocation::Kind::kManaged,
          cudaErrorInvalidSymbol);
  return *managed;
}

}  // namespace gpuprobe::dry
