#include "run/dry/gpu/card.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/facts.hpp"
#include "core/kernel/toolkit.hpp"
#include "run/dry/gpu/witness.hpp"

namespace gpuprobe::dry {
namespace {

struct NamedValue {
  std::string_view name;
  int value;
};

constexpr NamedValue kAttributeNumbers[] = {
#include "device_attributes.inc"
};

// The same on every desktop or server card since Pascal, under Linux. What is in neither table is
// an optional feature, and is said to be absent. Source: tests/fixtures/h100/attributes.tsv.
// clang-format off
constexpr NamedValue kCommonAttributes[] = {
    {"async_engine_count", 2}, {"can_map_host_memory", 1},
    {"can_use_host_pointer_for_registered_mem", 1}, {"compute_preemption_supported", 1},
    {"concurrent_kernels", 1}, {"concurrent_managed_access", 1}, {"global_l1_cache_supported", 1},
    {"gpu_overlap", 1}, {"handle_type_posix_file_descriptor_supported", 1},
    {"host_register_supported", 1}, {"ipc_event_supported", 1}, {"local_l1_cache_supported", 1},
    {"managed_memory", 1}, {"max_pitch", 2147483647}, {"mem_sync_domain_count", 1},
    {"memory_pools_supported", 1}, {"numa_id", -1}, {"pci_bus_id", 1},
    {"stream_priorities_supported", 1}, {"surface_alignment", 512}, {"texture_alignment", 512},
    {"texture_pitch_alignment", 32}, {"total_constant_memory", 65536}, {"unified_addressing", 1},
    {"virtual_address_management_supported", 1},
    {"maximum_texture1d_width", 131072}, {"maximum_texture1d_linear_width", 268435456},
    {"maximum_texture1d_mipmapped_width", 32768},
    {"maximum_texture1d_layered_width", 32768}, {"maximum_texture1d_layered_layers", 2048},
    {"maximum_texture2d_width", 131072}, {"maximum_texture2d_height", 65536},
    {"maximum_texture2d_linear_width", 131072}, {"maximum_texture2d_linear_height", 65000},
    {"maximum_texture2d_linear_pitch", 2097120},
    {"maximum_texture2d_mipmapped_width", 32768}, {"maximum_texture2d_mipmapped_height", 32768},
    {"maximum_texture2d_gather_width", 32768}, {"maximum_texture2d_gather_height", 32768},
    {"maximum_texture2d_layered_width", 32768}, {"maximum_texture2d_layered_height", 32768},
    {"maximum_texture2d_layered_layers", 2048},
    {"maximum_texture3d_width", 16384}, {"maximum_texture3d_height", 16384},
    {"maximum_texture3d_depth", 16384}, {"maximum_texture3d_width_alternate", 8192},
    {"maximum_texture3d_height_alternate", 8192}, {"maximum_texture3d_depth_alternate", 32768},
    {"maximum_texturecubemap_width", 32768}, {"maximum_texturecubemap_layered_width", 32768},
    {"maximum_texturecubemap_layered_layers", 2046},
    {"maximum_surface1d_width", 32768},
    {"maximum_surface1d_layered_width", 32768}, {"maximum_surface1d_layered_layers", 2048},
    {"maximum_surface2d_width", 131072}, {"maximum_surface2d_height", 65536},
    {"maximum_surface2d_layered_width", 32768}, {"maximum_surface2d_layered_height", 32768},
    {"maximum_surface2d_layered_layers", 2048},
    {"maximum_surface3d_width", 16384}, {"maximum_surface3d_height", 16384},
    {"maximum_surface3d_depth", 16384},
    {"maximum_surfacecubemap_width", 32768}, {"maximum_surfacecubemap_layered_width", 32768},
    {"maximum_surfacecubemap_layered_layers", 2046},
};

// These differ between cards, and programs divide by them.
constexpr NamedValue kTypicalAttributes[] = {
    {"multiprocessor_count", 40}, {"clock_rate", 1'500'000}, {"memory_clock_rate", 7'000'000},
    {"global_memory_bus_width", 256}, {"l2_cache_size", 4 << 20},
};
// clang-format on

constexpr Bytes kTypicalMemory = 16 * kGiB;

// The attributes that the architecture alone decides.
std::vector<NamedValue> architecture_attributes(ComputeCapability capability) {
  const bool fast_doubles = capability.minor == 0 && capability.major <= 10;
  return {{"single_to_double_precision_perf_ratio", fast_doubles ? 2 : 64},
          {"max_access_policy_window_size", capability.major >= 8 ? 128 << 20 : 0},
          {"tensor_map_access_supported", capability.major >= 9},
          {"unified_function_pointers", capability.major >= 9}};
}

std::vector<Count> values_of(Count value) { return {value}; }
std::vector<Count> values_of(const Dim3& d) { return {d.x, d.y, d.z}; }
std::vector<Count> values_of(ComputeCapability capability) {
  return {capability.major, capability.minor};
}

bool differs_within_architecture(int number) {
  return number == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ||
         number == CU_DEVICE_ATTRIBUTE_CLOCK_RATE ||
         number == CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE ||
         number == CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH ||
         number == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE ||
         number == CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE ||
         number == CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT;
}

}  // namespace

// The first value that an attribute is given stays.
Card::Card(const Profile& profile) : profile(profile), multiprocessor(Multiprocessor::of(profile)) {
  const auto offer = [&](std::string_view name, Count value) {
    const NamedValue* row = std::ranges::find(kAttributeNumbers, name, &NamedValue::name);
    const bool taken =
        row != std::end(kAttributeNumbers) && attributes_.emplace(row->value, value).second;
    return taken ? row : nullptr;
  };
  for (const Fact& fact : facts()) {
    const auto offer_fact = [&](auto member) {
      int number = static_cast<int>(fact.attribute);
      if (number == 0 || !(profile.*member)) return;
      for (const Count value : values_of(*(profile.*member))) attributes_.emplace(number++, value);
    };
    std::visit(offer_fact, fact.member);
  }
  for (const auto& [name, value] : profile.attributes) offer(name, value);
  for (const auto& [name, value] : kCommonAttributes) offer(name, value);
  const ComputeCapability capability = multiprocessor.value().limits.capability;
  for (const auto& [name, value] : architecture_attributes(capability)) offer(name, value);
  for (const auto& [name, value] : kTypicalAttributes) {
    if (const NamedValue* row = offer(name, value)) typical_[row->value] = name;
  }
  // An H100 can set aside five eighths of its L2 cache.
  offer("max_persisting_l2_cache_size",
        capability.major >= 8 ? attributes_[CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] / 8 * 5 : 0);
}

std::string Card::name() const {
  witness().adapted(Adaptation::kAskedModel);
  witness().asked_about_card();
  return reported_name(profile);
}

Bytes Card::total_memory() const {
  witness().asked_about_memory();
  if (profile.global_memory) return *profile.global_memory;
  witness().unchecked("the card's memory is not known, so the program was told a typical size");
  return kTypicalMemory;
}

int Card::attribute(int number) const {
  // Later toolkits add a few attributes each.
  require(number > 0 && number < CU_DEVICE_ATTRIBUTE_MAX + 32);
  const bool of_architecture = number == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ||
                               number == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
  witness().adapted(of_architecture ? Adaptation::kAskedArchitecture : Adaptation::kAskedLimits);
  if (differs_within_architecture(number)) witness().asked_about_card();
  if (const auto typical = typical_.find(number); typical != typical_.end()) {
    witness().unchecked(cat("the card's ", typical->second,
                            " is not known, so the program was told a typical value"));
  }
  const auto found = attributes_.find(number);
  return found == attributes_.end() ? 0 : found->second;
}

int Card::attribute(std::string_view name) const {
  const NamedValue* row = std::ranges::find(kAttributeNumbers, name, &NamedValue::name);
  return row == std::end(kAttributeNumbers) ? 0 : attribute(row->value);
}

int Card::cuda_version() const {
  constexpr Count kModelled = std::max(CUDA_VERSION, 13000);
  const Count last = last_driver(multiprocessor.value().limits.capability).value_or(kUnbounded);
  return static_cast<int>(profile.cuda_version.value_or(std::min(kModelled, last)));
}

std::string Card::driver_version() const {
  return profile.driver_version.value_or(cat(first_driver(cuda_version()), ".0"));
}

}  // namespace gpuprobe::dry
