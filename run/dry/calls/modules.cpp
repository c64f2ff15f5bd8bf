// Loading code by hand, as modules or as libraries.
#include "io/file.hpp"
#include "run/dry/calls/calls.hpp"
#include "run/ledger/module_code.hpp"

// What has been given to the driver's linker.
struct CUlinkState_st {
  std::string image;
};

namespace gpuprobe::dry {
namespace {

Modules& modules() { return gpu().modules; }

std::string file_image(const char* path) {
  Result<std::string> bytes = read_file(&required(path), kGiB);
  require(static_cast<bool>(bytes), cudaErrorFileNotFound);
  return *std::move(bytes);
}

// Unlike a library, a module fails at once if the card cannot load it.
CUmodule load_module(std::string_view image) {
  CUmodule module = modules().load(image, &gpu().contexts.current());
  try {
    require_accepted(modules().image_of(module).verdict(), this_call->name);
  } catch (...) {
    modules().unload(module);
    throw;
  }
  return module;
}

// The compiler's logs are empty, and it takes no time.
void answer_jit_options(unsigned count, const CUjit_option* options, void** values) {
  for (unsigned i = 0; i < count; ++i) {
    const bool is_log =
        options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER;
    if (is_log) give(static_cast<char*>(values[i]), '\0');
    if (options[i] == CU_JIT_WALL_TIME) values[i] = nullptr;
    if (options[i] == CU_JIT_MAX_REGISTERS && values[i] != nullptr) {
      witness().doubt("CU_JIT_MAX_REGISTERS is not applied to PTX");
    }
  }
}

void give_variable(Address* address, std::size_t* size, CUmodule module, const char* name) {
  const Allocation& variable =
      modules().variable_in(module, &required(name), cudaErrorSymbolNotFound);
  give(address, variable.start);
  give(size, variable.size);
}

Handles<CUlinkState_st>& links() {
  static auto* const all = new Handles<CUlinkState_st>;
  return *all;
}

// Archives only add what the code calls, such as the device runtime. One other input needs no
// linking, so it is passed on as it is, and compiled when it is loaded.
void add_to_link(CUlinkState link, CUjitInputType type, std::string image) {
  if (type == CU_JIT_INPUT_LIBRARY) return;
  if (!links().at(link).image.empty() || type > CU_JIT_INPUT_FATBINARY)
    throw NotModelled{"of a second input or an object"};
  link->image = std::move(image);
}

void add_link_calls(Calls& calls) {
  calls.add("cuLinkCreate cuLinkCreate_v2",
            [](unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
              answer_jit_options(count, options, values);
              required(link) = links().add();
            });
  calls.add("cuLinkAddData cuLinkAddData_v2",
            [](CUlinkState link, CUjitInputType type, const char* data, std::size_t size) {
              add_to_link(link, type, {&required(data), size});
            });
  calls.add("cuLinkAddFile cuLinkAddFile_v2",
            [](CUlinkState link, CUjitInputType type, const char* path) {
              add_to_link(link, type, file_image(path));
            });
  calls.add("cuLinkComplete", [](CUlinkState link, void** image, std::size_t* size) {
    required(image) = links().at(link).image.data();
    give(size, link->image.size() + 1);
  });
  calls.add("cuLinkDestroy", [](CUlinkState link) { links().erase(link); });
}

}  // namespace

void add_module_calls(Calls& calls) {
  constexpr Needs kDriver = Needs::kDriver;
  add_link_calls(calls);
  calls.add(
      "cuModuleGetLoadingMode", [](int* mode) { required(mode) = CU_MODULE_LAZY_LOADING; },
      kDriver);
  calls.add("cuModuleLoad", [](CUmodule* module, const char* path) {
    required(module) = load_module(file_image(path));
  });
  calls.add("cuModuleLoadData cuModuleLoadFatBinary", [](CUmodule* module, const char* image) {
    required(module) = load_module(image_bytes(&required(image)));
  });
  calls.add("cuModuleLoadDataEx", [](CUmodule* module, const char* image, unsigned count,
                                     CUjit_option* options, void** values) {
    answer_jit_options(count, options, values);
    required(module) = load_module(image_bytes(&required(image)));
  });
  calls.add(
      "cuLibraryLoadData cudaLibraryLoadData",
      [](CUmodule* library, const char* image, CUjit_option* options, void** values,
         unsigned count) {
        answer_jit_options(count, options, values);
        required(library) = modules().load(image_bytes(&required(image)), nullptr);
      },
      kDriver);
  calls.add(
      "cuLibraryLoadFromFile cudaLibraryLoadFromFile",
      [](CUmodule* library, const char* path, CUjit_option* options, void** values,
         unsigned count) {
        answer_jit_options(count, options, values);
        required(library) = modules().load(file_image(path), nullptr);
      },
      kDriver);
  calls.add(
      "cuModuleUnload cuLibraryUnload cudaLibraryUnload",
      [](CUmodule module) { modules().unload(module); }, kDriver);
  calls.add("cuLibraryGetModule", [](CUmodule* module, CUmodule library) {
    require_accepted(modules().image_of(library).verdict(), this_call->name);
    required(module) = library;
  });

  calls.add(
      "cuModuleGetFunction cuLibraryGetKernel cudaLibraryGetKernel",
      [](CUfunction* function, CUmodule module, const char* name) {
        required(function) = &modules().loadable(&modules().function_in(module, &required(name)));
      },
      kDriver);
  calls.add(
      "cuModuleGetFunctionCount cuLibraryGetKernelCount cudaLibraryGetKernelCount",
      [](unsigned* count, CUmodule module) {
        required(count) = modules().image_of(module).kernel_names().size();
      },
      kDriver);
  calls.add(
      "cuModuleEnumerateFunctions cuLibraryEnumerateKernels cudaLibraryEnumerateKernels",
      [](CUfunction* functions, unsigned count, CUmodule module) {
        const std::vector<std::string> names = modules().image_of(module).kernel_names();
        for (std::size_t i = 0; i < count; ++i) {
          functions[i] = i < names.size() ? &modules().function_in(module, names[i]) : nullptr;
        }
      },
      kDriver);
  calls.add(
      "cuModuleGetGlobal_v2 cuLibraryGetGlobal cuLibraryGetManaged cudaLibraryGetGlobal "
      "cudaLibraryGetManaged",
      [](Address* address, std::size_t* size, CUmodule module, const char* name) {
        give_variable(address, size, module, name);
      });
}

}  // namespace gpuprobe::dry
