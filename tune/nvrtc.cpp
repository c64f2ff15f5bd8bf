#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <memory>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/kernel/toolkit.hpp"
#include "cuda/driver.hpp"
#include "tune/compiler.hpp"

namespace gpuprobe {
namespace {

// NVRTC's C interface is declared by use here, so that building needs no nvrtc.h.
using Program = void*;
constexpr int kSuccess = 0;
constexpr int kCompilationError = 6;

// A driver loads no cubin of a later major version, and CUDA 13 compiles for nothing before 7.5.
bool suits(void* library, ComputeCapability gpu) {
  const auto version = reinterpret_cast<int (*)(int*, int*)>(dlsym(library, "nvrtcVersion"));
  int major = 0;
  int minor = 0;
  int driver = INT_MAX;
  GPUPROBE_CU(cuDriverGetVersion)(&driver);
  return version != nullptr && version(&major, &minor) == kSuccess &&
         major <= std::min<Count>(driver, last_toolkit(gpu).value_or(kUnbounded)) / 1000;
}

void* open_library(ComputeCapability gpu) {
  // NVIDIA's installer makes lib64, and conda and pip make lib.
  for (const std::string& folder : toolkit_folders({"/lib64/", "/lib/"})) {
    for (const char* suffix : {"", ".13", ".12", ".11.2"}) {
      void* found = dlopen(cat(folder, "libnvrtc.so", suffix).c_str(), RTLD_LAZY);
      if (found != nullptr && suits(found, gpu)) return found;
    }
  }
  return nullptr;
}

// A worker has one GPU, and so one library.
void* nvrtc = nullptr;

void* symbol(const char* name) { return nvrtc == nullptr ? nullptr : dlsym(nvrtc, name); }

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(symbol(name))(arguments...);
}

// Reads one of a program's products through NAME and NAMESize.
std::string fetch(const char* name, Program program) {
  std::size_t size = 0;
  call(cat(name, "Size").c_str(), program, &size);
  std::string bytes(size, '\0');
  call(name, program, bytes.data());
  return bytes;
}

std::vector<std::string> with_toolkit_headers(std::vector<std::string> options) {
  // The toolkit's headers, such as cuda_fp16.h, lie beside its libraries. Conda links to those.
  if (Dl_info library; dladdr(symbol("nvrtcVersion"), &library) != 0) {
    std::error_code ignored;
    const std::string folder = std::filesystem::canonical(library.dli_fname, ignored).parent_path();
    for (const char* headers : {"/../include", "/../include/cccl"})
      options.push_back(cat("-I", folder, headers));
  }
  return options;
}

}  // namespace

Result<CompiledKernel> compile_with_nvrtc(const Compiler::Input& input) {
  const TuneJob& job = input.job;
  if (nvrtc == nullptr) nvrtc = open_library(input.gpu);
  if (symbol("nvrtcGetCUBIN") == nullptr)
    return unavailable("NVRTC was not found for this GPU and driver");
  Program program = nullptr;
  if (call("nvrtcCreateProgram", &program, input.source.c_str(), job.source.c_str(), 0, nullptr,
           nullptr) != kSuccess) {
    return unavailable("NVRTC did not start");
  }
  const std::unique_ptr<Program, void (*)(Program*)> owner(
      &program, [](Program* owned) { call("nvrtcDestroyProgram", owned); });
  call("nvrtcAddNameExpression", program, job.kernel.c_str());

  const std::vector<std::string> options = with_toolkit_headers(input.options);
  std::vector<const char*> pointers;
  for (const std::string& option : options) pointers.push_back(option.c_str());
  const int status = call("nvrtcCompileProgram", program, int(pointers.size()), pointers.data());
  if (status != kSuccess) {
    const std::string log = fetch("nvrtcGetProgramLog", program).c_str();
    return status == kCompilationError ? invalid(log) : unavailable("NVRTC: ", quoted(log));
  }
  const char* mangled = job.kernel.c_str();
  call("nvrtcGetLoweredName", program, job.kernel.c_str(), &mangled);
  std::string cubin = fetch("nvrtcGetCUBIN", program);
  if (cubin.empty())
    return unavailable("a compute_ target gives no cubin to time: name an sm_ one");
  return CompiledKernel{std::move(cubin), mangled};
}

}  // namespace gpuprobe
