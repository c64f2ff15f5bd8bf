#include "tune/nvrtc.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/kernel/toolkit.hpp"
#include "cuda/driver.hpp"
#include "io/file.hpp"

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
  std::vector<std::string> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = environment(variable)) folders.push_back(*root + "/lib64/");
  }
  folders.insert(folders.end(), {"", "/usr/local/cuda/lib64/"});
  for (const std::string& folder : folders) {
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

std::string first_complaint(std::string_view log) {
  const std::string_view whole = log.substr(0, log.find('\0'));
  for (log = whole; !log.empty();) {
    const std::string_view line = take_line(log);
    if (line.find("error") != line.npos) return std::string(trim(line));
  }
  return quoted(whole);
}

std::vector<std::string> options_for(const TuneJob& job, const Values& values, int sm) {
  std::vector<std::string> options = job.compiler_options;
  const auto names_target = [](const std::string& option) {
    return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
  };
  if (std::ranges::none_of(options, names_target)) options.push_back(cat("-arch=sm_", sm));
  options.push_back("-I" + job.source.substr(0, job.source.rfind('/') + 1));
  // The toolkit's headers, such as cuda_fp16.h, lie beside its libraries.
  if (Dl_info library; dladdr(symbol("nvrtcVersion"), &library) != 0) {
    const std::string_view path = library.dli_fname;
    for (const char* headers : {"/../include", "/../include/cccl"})
      options.push_back(cat("-I", path.substr(0, path.rfind('/')), headers));
  }
  for (const auto& [name, value] : values) options.push_back(cat("-D", name, '=', value));
  return options;
}

}  // namespace

Result<CompiledKernel> compile_kernel(const TuneJob& job, const std::string& source,
                                      const Values& values, ComputeCapability capability) {
  if (nvrtc == nullptr) nvrtc = open_library(capability);
  if (symbol("nvrtcGetCUBIN") == nullptr) {
    return unavailable(
        "NVRTC was not found for this GPU and driver: set CUDA_HOME to a toolkit, or tune a "
        "kernel.file");
  }
  Program program = nullptr;
  if (call("nvrtcCreateProgram", &program, source.c_str(), job.source.c_str(), 0, nullptr,
           nullptr) != kSuccess) {
    return unavailable("NVRTC did not start");
  }
  const std::unique_ptr<Program, void (*)(Program*)> owner(
      &program, [](Program* owned) { call("nvrtcDestroyProgram", owned); });
  call("nvrtcAddNameExpression", program, job.kernel.c_str());

  const std::vector<std::string> options = options_for(job, values, capability.sm());
  std::vector<const char*> pointers;
  for (const std::string& option : options) pointers.push_back(option.c_str());
  const int status = call("nvrtcCompileProgram", program, int(pointers.size()), pointers.data());
  if (status != kSuccess) {
    return Error{status == kCompilationError ? ErrorKind::kInvalid : ErrorKind::kUnavailable,
                 first_complaint(fetch("nvrtcGetProgramLog", program))};
  }
  const char* mangled = job.kernel.c_str();
  call("nvrtcGetLoweredName", program, job.kernel.c_str(), &mangled);
  std::string cubin = fetch("nvrtcGetCUBIN", program);
  if (cubin.empty())
    return unavailable("a compute_ target gives no cubin to time: name an sm_ one");
  return CompiledKernel{std::move(cubin), mangled};
}

}  // namespace gpuprobe
