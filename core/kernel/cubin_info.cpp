#include "core/kernel/cubin_info.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"

namespace gpuprobe {
namespace {

enum Attribute : std::uint8_t {
  kMaxThreads = 0x05,
  kArchitectureSpecific = 0x09,
  kRequiredThreads = 0x10,
  kMinimumStack = 0x12,
  kParameter = 0x17,
  kParameterBytes = 0x19,
  kRegisterCount = 0x2f,
  kToolkit = 0x37,
  kClusterDimensions = 0x3d,
  kExplicitCluster = 0x3e,
  kMaxClusterRank = 0x3f,
  // Used in place of kParameter where the parameters take more than 4 KiB.
  kLargeParameter = 0x45,
  kVirtualResources = 0x4a,
  kBarriers = 0x4c,
  kBlocksAreClusters = 0x5b,
};

// Source: cuda_occupancy.h. A kernel that allocates tensor memory takes all of these.
constexpr Count kVirtualResourcesPerSm = 128;

// Calls visit(attribute, value) for each record. A small value is the two bytes in its header.
template <class Visit>
Result<> for_each_record(std::string_view section, Visit visit) {
  constexpr std::size_t kHeader = 4;
  constexpr char kHasPayload = 4;
  while (section.size() >= kHeader) {
    const bool has_payload = section[0] == kHasPayload;
    const std::size_t length = has_payload ? load<std::uint16_t>(section, 2) : 0;
    if (kHeader + length > section.size()) return ByteSource::truncated("a kernel attribute");
    visit(load<Attribute>(section, 1),
          has_payload ? section.substr(kHeader, length) : section.substr(2, 2));
    section.remove_prefix(kHeader + length);
  }
  return {};
}

Count word(std::string_view value, Offset index = 0) {
  return load<std::uint32_t>(value, index * sizeof(std::uint32_t));
}

Dim3 dimensions(std::string_view value) { return {word(value, 0), word(value, 1), word(value, 2)}; }

}  // namespace

Result<> read_module_info(std::string_view section, std::span<FunctionInfo> functions) {
  constexpr Count kUnknown = 0xffffffff;
  return for_each_record(section, [&](Attribute attribute, std::string_view value) {
    if (word(value) >= std::ssize(functions)) return;
    FunctionInfo& function = functions[word(value)];
    if (attribute == kRegisterCount) function.registers = word(value, 1);
    if (attribute != kMinimumStack) return;
    function.unbounded_stack = word(value, 1) == kUnknown;
    if (!function.unbounded_stack) function.stack = word(value, 1);
  });
}

Result<> read_kernel_info(std::string_view section, Kernel& kernel) {
  return for_each_record(section, [&](Attribute attribute, std::string_view value) {
    if (attribute == kMaxThreads) kernel.launch_bounds = volume(dimensions(value));
    if (attribute == kRequiredThreads) kernel.required_block = dimensions(value);
    if (attribute == kParameterBytes) kernel.parameter_bytes = load<std::uint16_t>(value);
    if (attribute == kClusterDimensions) kernel.cluster = dimensions(value);
    if (attribute == kExplicitCluster) kernel.explicit_cluster = true;
    if (attribute == kMaxClusterRank) kernel.max_cluster_size = word(value);
    if (attribute == kBarriers) kernel.barriers = load<std::uint8_t>(value);
    if (attribute == kBlocksAreClusters) kernel.grid_counts_clusters = true;
    if (attribute == kVirtualResources && load<std::uint8_t>(value) > 0)
      kernel.max_blocks_per_sm = kVirtualResourcesPerSm / load<std::uint8_t>(value);
    if (attribute == kToolkit) kernel.toolkit = word(value) / 10 * 1000 + word(value) % 10 * 10;
  });
}

Result<std::vector<ParameterPlace>> read_parameter_places(std::string_view section) {
  std::vector<ParameterPlace> places;
  GPUPROBE_TRY(for_each_record(section, [&](Attribute attribute, std::string_view value) {
    if (attribute != kParameter && attribute != kLargeParameter) return;
    const std::size_t position = load<std::uint16_t>(value, 4);
    places.resize(std::max(places.size(), position + 1));
    places[position] = {
        .offset = load<std::uint16_t>(value, 6),
        .size = attribute == kParameter ? word(value, 2) >> 18 : load<std::uint16_t>(value, 8)};
  }));
  return places;
}

Result<bool> is_architecture_specific(std::string_view section) {
  bool specific = false;
  GPUPROBE_TRY(for_each_record(section, [&](Attribute attribute, std::string_view value) {
    if (attribute == kArchitectureSpecific) specific = load<std::uint8_t>(value) == 1;
  }));
  return specific;
}

}  // namespace gpuprobe
