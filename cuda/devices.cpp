#include "cuda/devices.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/device/facts.hpp"
#include "cuda/nvml.hpp"

namespace gpuprobe {
namespace {

struct NamedAttribute {
  const char* name;
  int number;
};
constexpr NamedAttribute kAttributes[] = {
#include "device_attributes.inc"
};

// Absent when the driver is older than the attribute.
std::optional<int> attribute(CUdevice device, int number) {
  int value = 0;
  const CUresult result =
      GPUPROBE_CU(cuDeviceGetAttribute)(&value, static_cast<CUdevice_attribute>(number), device);
  return result == CUDA_SUCCESS ? std::optional(value) : std::nullopt;
}

void read_fact(std::optional<Count>& fact, CUdevice device, int number) {
  // Old GPUs answer 0 for limits that they lack, such as the opt-in.
  if (const auto value = attribute(device, number); value > 0) fact = value.value();
}
void read_fact(std::optional<bool>& fact, CUdevice device, int number) {
  if (const auto value = attribute(device, number)) fact = *value != 0;
}
void read_fact(std::optional<Dim3>& fact, CUdevice device, int number) {
  const auto x = attribute(device, number);
  const auto y = attribute(device, number + 1);
  const auto z = attribute(device, number + 2);
  if (x && y && z) fact = Dim3{*x, *y, *z};
}
void read_fact(std::optional<ComputeCapability>& fact, CUdevice device, int number) {
  const auto major = attribute(device, number);
  const auto minor = attribute(device, number + 1);
  if (major && minor) fact = ComputeCapability{*major, *minor};
}

std::optional<std::string> uuid_from(const char* function, CUdevice device) {
  CUuuid uuid{};
  const auto get = driver_function(static_cast<decltype(&cuDeviceGetUuid)>(nullptr), function);
  if (get(&uuid, device) != CUDA_SUCCESS) return std::nullopt;
  std::string digits = to_hex({uuid.bytes, sizeof uuid.bytes});
  for (const std::size_t dash : {20, 16, 12, 8}) digits.insert(dash, 1, '-');
  return digits;
}

// Spelled as nvidia-smi, NVML and CUDA_VISIBLE_DEVICES do. The first version names the whole GPU,
// and the second, from CUDA 11.4, a MIG instance of it.
std::optional<std::string> read_uuid(CUdevice device) {
  const std::optional<std::string> whole = uuid_from("cuDeviceGetUuid", device);
  const std::optional<std::string> own = uuid_from("cuDeviceGetUuid_v2", device);
  if (!own && !whole) return std::nullopt;
  return cat(own && whole && own != whole ? "MIG-" : "GPU-", own ? *own : *whole);
}

}  // namespace

Result<Profile> read_device(CUdevice device) {
  std::array<char, 256> name{};
  std::size_t memory = 0;
  int version = 0;
  GPUPROBE_TRY(cuda_result(GPUPROBE_CU(cuDeviceGetName)(name.data(), name.size() - 1, device),
                           "cannot read the GPU's name"));
  Profile profile{
      .name = name.data(), .source = Source::kProbed, .uuid = read_uuid(device), .index = device};
  if (GPUPROBE_CU(cuDeviceTotalMem)(&memory, device) == CUDA_SUCCESS)
    profile.global_memory = memory;
  if (GPUPROBE_CU(cuDriverGetVersion)(&version) == CUDA_SUCCESS) profile.cuda_version = version;
  for (const Fact& fact : facts()) {
    if (fact.attribute == 0) continue;
    std::visit([&](auto member) { read_fact(profile.*member, device, fact.attribute); },
               fact.member);
  }
  fill_from_architecture(profile);
  return profile;
}

Result<std::vector<Profile>> probe_devices() {
  GPUPROBE_TRY(start_driver());
  int count = 0;
  GPUPROBE_TRY(cuda_result(GPUPROBE_CU(cuDeviceGetCount)(&count), "cannot count the GPUs"));
  std::vector<Profile> profiles;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    GPUPROBE_TRY(cuda_result(GPUPROBE_CU(cuDeviceGet)(&device, ordinal), cat("GPU ", ordinal)));
    Profile profile = GPUPROBE_TRY(read_device(device));
    for (const auto& [name, number] : kAttributes) {
      if (const auto value = attribute(device, number)) profile.attributes[name] = *value;
    }
    profiles.push_back(std::move(profile));
  }
  const bool sees_instance = std::ranges::any_of(
      profiles, [](const Profile& gpu) { return gpu.uuid && gpu.uuid->starts_with("MIG-"); });
  // Whoever sets CUDA_VISIBLE_DEVICES means only those devices.
  if (sees_instance && std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) add_mig_instances(profiles);
  add_nvml_facts(profiles);
  return profiles;
}

Result<Profile> read_current_device() {
  CUdevice device = 0;
  GPUPROBE_TRY(
      cuda_result(GPUPROBE_CU(cuCtxGetDevice)(&device), "this thread has no CUDA context"));
  Profile profile = GPUPROBE_TRY(read_device(device));
#if CUDA_VERSION >= 12040
  // A green context has fewer multiprocessors than its device.
  CUcontext context = nullptr;
  CUdevResource share{};
  if (GPUPROBE_CU(cuCtxGetCurrent)(&context) == CUDA_SUCCESS &&
      GPUPROBE_CU(cuCtxGetDevResource)(context, &share, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS &&
      share.sm.smCount > 0 && profile.multiprocessors > Count{share.sm.smCount}) {
    profile.attributes[kWholeDeviceMultiprocessors] = profile.multiprocessors.value();
    profile.multiprocessors = share.sm.smCount;
  }
#endif
  // So may a context of an MPS client.
  CUexecAffinityParam affinity{};
  if (GPUPROBE_CU(cuCtxGetExecAffinity)(&affinity, CU_EXEC_AFFINITY_TYPE_SM_COUNT) ==
          CUDA_SUCCESS &&
      affinity.param.smCount.val > 0 &&
      profile.multiprocessors > Count{affinity.param.smCount.val}) {
    profile.multiprocessors = affinity.param.smCount.val;
  }
  return profile;
}

unsigned long long context_id(CUcontext context) {
  unsigned long long id = 0;
  const CUresult result = GPUPROBE_CU(cuCtxGetId)(context, &id);
  if (result != CUDA_ERROR_NOT_SUPPORTED) return result == CUDA_SUCCESS ? id + 1 : 0;
  // Before CUDA 12 the address is all that there is.
  if (context == nullptr) GPUPROBE_CU(cuCtxGetCurrent)(&context);
  return reinterpret_cast<std::uintptr_t>(context);
}

}  // namespace gpuprobe
