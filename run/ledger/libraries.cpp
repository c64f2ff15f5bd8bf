#include "run/ledger/libraries.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <span>

namespace gpuprobe {
namespace {

// Stops when `visit` returns true.
template <class Visit>
void each_object(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* object, std::size_t,
                     void* data) -> int { return (*static_cast<Visit*>(data))(*object); },
                  &visit);
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

}  // namespace

std::vector<std::string> loaded_libraries(std::string_view prefix) {
  std::vector<std::string> paths;
  each_object([&](const dl_phdr_info& object) {
    if (file_name(object.dlpi_name).starts_with(prefix)) paths.emplace_back(object.dlpi_name);
    return false;
  });
  return paths;
}

std::string library_at(const void* address) {
  std::string name;
  each_object([&](const dl_phdr_info& object) {
    const auto offset = reinterpret_cast<ElfW(Addr)>(address) - object.dlpi_addr;
    for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
      name =
          object.dlpi_name[0] == '\0' ? program_invocation_short_name : file_name(object.dlpi_name);
    }
    return !name.empty();
  });
  return name;
}

std::string calling_library() {
  std::string caller;
  const auto visit = [](_Unwind_Context* frame, void* data) {
    std::string name = library_at(reinterpret_cast<void*>(_Unwind_GetIP(frame)));
    if (name.empty() || is_cuda_or_guard(name) || name.starts_with("libgcc_s"))
      return _URC_NO_REASON;
    *static_cast<std::string*>(data) = std::move(name);
    return _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &caller);
  return caller;
}

bool is_cuda_or_guard(std::string_view library) {
  return starts_with_any(library,
                         {"libgpuprobe_", "libcupti", "libcuda.", "libcudart", "libnvidia-"});
}

bool is_nvidia_library(std::string_view library) {
  return starts_with_any(
      library, {"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse",
                "libcutensor", "libnccl", "libnpp", "libnvinfer", "libnvjpeg", "libnvshmem"});
}

bool caches_allocations(std::string_view library) {
  // CuPy, Numba and PyCUDA allocate from Python's extension modules or through ctypes.
  return library.find(".cpython-") != library.npos || library.find(".abi3.") != library.npos ||
         starts_with_any(library, {"libc10_cuda", "libtorch", "libtensorflow", "_pywrap_tensorflow",
                                   "xla_cuda_plugin", "librmm", "libonnxruntime", "libpaddle",
                                   "libphi", "libmxnet", "libafcuda", "libffi"});
}

bool has_run_time_compiler() {
  bool found = false;
  each_object([&](const dl_phdr_info& object) {
    return found = starts_with_any(
               file_name(object.dlpi_name),
               {"libnvrtc", "libnvvm", "libnvJitLink", "libtriton", "xla_cuda_plugin"});
  });
  return found;
}

}  // namespace gpuprobe
