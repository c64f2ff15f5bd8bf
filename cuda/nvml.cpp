#include "cuda/nvml.hpp"

#include <dlfcn.h>

namespace gpuprobe {
namespace {

// nvmlMemory_t. It is declared here because the toolkit's header packages leave nvml.h out.
struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

// Calls an NVML function by name, and says whether it succeeded.
template <class... Arguments>
bool nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

void add_nvml_facts(std::span<Profile> profiles) {
  if (!nvml("nvmlInit_v2")) return;
  std::array<char, 96> version{};
  const bool has_version =
      nvml("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size() - 1});
  for (Profile& profile : profiles) {
    if (has_version) profile.driver_version = version.data();
    void* device = nullptr;
    Memory memory{};
    if (profile.uuid && nvml("nvmlDeviceGetHandleByUUID", profile.uuid->c_str(), &device) &&
        nvml("nvmlDeviceGetMemoryInfo", device, &memory)) {
      profile.free_memory = memory.free;
    }
  }
  nvml("nvmlShutdown");
}

}  // namespace gpuprobe
