#include "core/kernel/nvidia_libraries.hpp"

#include <algorithm>

namespace gpuprobe {
namespace {

constexpr NvidiaLibrary kNvidiaLibraries[] = {
    {"cublas"},
    {"cublasLt"},
    {"cublasmp"},
    {"cudnn"},
    {"cudnn_adv*"},
    {"cudnn_cnn*"},
    {"cudnn_engines*"},
    {"cudnn_ops*"},
    {"cudss*"},
    {"cufft"},
    {"cufftMp"},
    {"cufftw"},
    {"curand"},
    {"cusolver"},
    {"cusolverMg"},
    {"cusolverMp"},
    {"cusparse"},
    {"custatevec"},
    {"cutensor"},
    {"cutensorMg"},
    {"cutensornet"},
    {"nccl"},
    {"nppc"},
    {"nppi*"},
    {"npps"},
    {"nvblas"},
    {"nvcomp"},
    {"nvinfer*"},
    {"nvjpeg"},
    {"nvjpeg2k"},
    {"cufile", LibraryUse::kOnRequest},
    {"cusparseLt", LibraryUse::kOnRequest, 80},
    {"nvshmem_host", LibraryUse::kOnRequest},
    {"checkpoint", LibraryUse::kBuildOrProfile},
    {"cudadevrt", LibraryUse::kBuildOrProfile},
    {"cupti", LibraryUse::kBuildOrProfile},
    {"cudnn_heuristic", LibraryUse::kBuildOrProfile},
    {"nvJitLink", LibraryUse::kBuildOrProfile},
    {"nvrtc", LibraryUse::kBuildOrProfile},
    {"nvvm", LibraryUse::kBuildOrProfile},
    {"nvperf_*", LibraryUse::kBuildOrProfile},
    {"nvshmem_device", LibraryUse::kBuildOrProfile},
};

constexpr NvidiaLibrary kNvidiaStaticLibrary{"*", LibraryUse::kBuildOrProfile};

}  // namespace

const NvidiaLibrary* find_nvidia_library(std::string_view path) {
  path = path.substr(0, path.find(".a("));
  std::string_view name = path.substr(path.find_last_of("/(") + 1);
  if (name.find(".dll") != name.npos) {
    name = name.substr(0, name.find("64_"));
  } else if (name.starts_with("lib")) {
    name.remove_prefix(3);
  } else {
    return nullptr;
  }
  name = name.substr(0, name.find_first_of(".-"));
  const std::size_t static_at = name.find("_static");
  name = name.substr(0, static_at);
  const auto found = std::ranges::find_if(kNvidiaLibraries, [&](const NvidiaLibrary& library) {
    return library.name.ends_with('*')
               ? name.starts_with(library.name.substr(0, library.name.size() - 1))
               : name == library.name;
  });
  if (found == std::end(kNvidiaLibraries)) return nullptr;
  return static_at == name.npos ? found : &kNvidiaStaticLibrary;
}

}  // namespace gpuprobe
