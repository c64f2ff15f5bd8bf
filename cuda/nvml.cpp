#include "cuda/nvml.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "core/device/architecture.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {
namespace {

// nvmlMemory_t. It is declared here because the toolkit's header packages leave nvml.h out.
struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

// nvmlDeviceAttributes_t.
struct InstanceAttributes {
  unsigned multiprocessors;
  std::array<unsigned, 7> engines_and_slices;
  unsigned long long megabytes;
};

// Calls an NVML function by name, and says whether it succeeded.
template <class... Arguments>
bool nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

// NVML is started for as long as this lives.
class Nvml {
 public:
  Nvml() = default;
  Nvml(const Nvml&) = delete;
  ~Nvml() {
    if (started_) nvml("nvmlShutdown");
  }
  explicit operator bool() const { return started_; }

  // Every whole GPU, whatever CUDA_VISIBLE_DEVICES says.
  std::vector<void*> devices() const {
    std::vector<void*> found;
    unsigned count = 0;
    if (!started_ || !nvml("nvmlDeviceGetCount_v2", &count)) return found;
    for (unsigned i = 0; i < count; ++i) {
      if (void* device = nullptr; nvml("nvmlDeviceGetHandleByIndex_v2", i, &device))
        found.push_back(device);
    }
    return found;
  }

 private:
  bool started_ = nvml("nvmlInit_v2");
};

template <class... Device>
std::optional<std::string> nvml_text(const char* function, Device... device) {
  std::array<char, 128> text{};
  if (!nvml(function, device..., text.data(), unsigned{text.size() - 1})) return std::nullopt;
  return text.data();
}

std::optional<ComputeCapability> capability_of(void* device) {
  ComputeCapability capability;
  if (!nvml("nvmlDeviceGetCudaComputeCapability", device, &capability.major, &capability.minor)) {
    return std::nullopt;
  }
  return capability;
}

Profile read_instance(void* gpu, void* instance) {
  Profile profile{.name = nvml_text("nvmlDeviceGetName", instance).value_or("MIG instance"),
                  .compute_capability = capability_of(gpu),
                  .source = Source::kProbed,
                  .uuid = nvml_text("nvmlDeviceGetUUID", instance)};
  if (Memory memory{}; nvml("nvmlDeviceGetMemoryInfo", instance, &memory)) {
    profile.global_memory = memory.total;
  }
  if (InstanceAttributes share{}; nvml("nvmlDeviceGetAttributes_v2", instance, &share)) {
    profile.multiprocessors = share.multiprocessors;
  }
  if (int version = 0; nvml("nvmlSystemGetCudaDriverVersion", &version))
    profile.cuda_version = version;
  fill_from_architecture(profile);
  return profile;
}

}  // namespace

void add_nvml_facts(std::span<Profile> profiles) {
  const Nvml started;
  if (!started) return;
  const std::optional<std::string> version = nvml_text("nvmlSystemGetDriverVersion");
  for (Profile& profile : profiles) {
    if (version) profile.driver_version = version;
    void* device = nullptr;
    Memory memory{};
    if (profile.uuid && nvml("nvmlDeviceGetHandleByUUID", profile.uuid->c_str(), &device) &&
        nvml("nvmlDeviceGetMemoryInfo", device, &memory)) {
      profile.free_memory = memory.free;
    }
  }
}

void add_mig_instances(std::vector<Profile>& profiles) {
  const Nvml started;
  for (void* gpu : started.devices()) {
    unsigned most = 0;
    if (!nvml("nvmlDeviceGetMaxMigDeviceCount", gpu, &most)) continue;
    // The indices have gaps, and none is in use while MIG is off.
    for (unsigned i = 0; i < most; ++i) {
      void* instance = nullptr;
      if (!nvml("nvmlDeviceGetMigDeviceHandleByIndex", gpu, i, &instance)) continue;
      Profile profile = read_instance(gpu, instance);
      if (profile.uuid && std::ranges::count(profiles, profile.uuid, &Profile::uuid) == 0) {
        profiles.push_back(std::move(profile));
      }
    }
  }
}

std::optional<ComputeCapability> oldest_gpu() {
  const Nvml started;
  std::optional<ComputeCapability> oldest;
  for (void* gpu : started.devices()) {
    const std::optional<ComputeCapability> own = capability_of(gpu);
    if (own && (!oldest || own->sm() < oldest->sm())) oldest = own;
  }
  return oldest;
}

}  // namespace gpuprobe
