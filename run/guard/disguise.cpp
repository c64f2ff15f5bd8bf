#include "run/guard/disguise.hpp"

#include <algorithm>

#include "core/device/facts.hpp"
#include "core/rules/check.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

template <class T>
void lower_to(T& value, std::optional<Count> limit) {
  if (limit && static_cast<Count>(value) > *limit) value = static_cast<T>(*limit);
}

// Where a limit lies in cudaDeviceProp, which lost some fields in CUDA 13.
struct Property {
  int attribute;
  std::size_t offset_until_12;
  std::size_t offset_from_13;
};
constexpr std::size_t kTotalMemoryOffset = 288;
constexpr Property kThreadsPerSm{CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 624, 604};
constexpr Property kClusterLaunch{CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 772, 748};
// Those that are size_t hold less than 2^31, so their low half is enough.
constexpr Property kProperties[] = {
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 296, 296},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 304, 304},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 336, 336},
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 388, 384},
    {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 616, 596},
    kThreadsPerSm,
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 640, 624},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 648, 632},
    {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 688, 668},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 696, 672},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 712, 688},
    kClusterLaunch,
};

std::optional<Count> limit_of(const std::optional<Count>& fact, int axis) {
  return axis == 0 ? fact : std::nullopt;
}
std::optional<Count> limit_of(const std::optional<bool>& fact, int axis) {
  return axis == 0 && fact ? std::optional<Count>(*fact) : std::nullopt;
}
std::optional<Count> limit_of(const std::optional<Dim3>& fact, int axis) {
  return fact ? std::optional((*fact)[axis]) : std::nullopt;
}
// A program that believed another compute capability would load code that cannot run here.
std::optional<Count> limit_of(const std::optional<ComputeCapability>&, int) { return std::nullopt; }

// These are needs and not limits: a lower one is wrong on the real GPU.
bool is_requirement(const Fact& fact) {
  return fact.name.ends_with("alignment") || fact.name == "reserved_shared_per_block" ||
         fact.name == "integrated" || fact.name == "watchdog";
}

// Absent if the attribute is not a limit, or the profile does not know it.
std::optional<Count> limit_for(const Profile& gpu, int attribute) {
  for (const Fact& fact : facts()) {
    const int axis = attribute - fact.attribute;
    if (fact.attribute == 0 || axis < 0 || axis > 2 || is_requirement(fact)) continue;
    const std::optional<Count> limit =
        std::visit([&](auto member) { return limit_of(gpu.*member, axis); }, fact.member);
    if (limit) return limit;
  }
  return std::nullopt;
}

}  // namespace

void disguise_attribute(const Profile& card, int attribute, int& value) {
  lower_to(value, limit_for(card, attribute));
}

void disguise_properties(const Profile& card, const Profile& real, std::string_view function,
                         void* properties) {
  auto* bytes = static_cast<char*>(properties);
  const auto field = [&](std::size_t offset) -> int& {
    return *reinterpret_cast<int*>(bytes + offset);
  };
  // No call tells the runtime's version. Where CUDA 13 has the threads of a multiprocessor, earlier
  // ones have the number of copy engines.
  const bool from_13 = field(kThreadsPerSm.offset_from_13) >= kMaxThreadsPerBlock &&
                       field(kThreadsPerSm.offset_from_13) <= 4 * kMaxThreadsPerBlock;
  // CUDA 12 made the struct longer, and gave the function a new name.
  const bool from_12 = from_13 || function.ends_with("_v2");
  for (const auto& [attribute, until_12, later] : kProperties) {
    if (attribute == kClusterLaunch.attribute && !from_12) continue;
    // CUDA 10's struct ends sooner, and a later one may move its fields again.
    int& value = field(from_13 ? later : until_12);
    if (value == limit_for(real, attribute)) disguise_attribute(card, attribute, value);
  }
  disguise_total_memory(card, *reinterpret_cast<std::size_t*>(bytes + kTotalMemoryOffset));
}

void disguise_total_memory(const Profile& card, std::size_t& total) {
  lower_to(total, card.global_memory);
}

void disguise_free_memory(const GpuMemory& card, const ProgramMemory& held, std::size_t& free) {
  if (!card.available()) return;
  lower_to(free, std::max<Bytes>(0, card.available()->low - card.needed(held).high));
}

void disguise_occupancy(const KnownKernel& kernel, Threads block, Bytes shared, int& blocks) {
  const Launch launch{.block = Dim3{block}, .dynamic_shared = shared, .opt_in = shared};
  lower_to(blocks, check_launch(*kernel.judged_on, kernel.judged, launch).blocks_per_sm);
}

void disguise_full_grid(const KnownKernel& kernel, Threads block, Bytes shared, int& grid) {
  const std::optional<Count>& multiprocessors = kernel.judged_on->multiprocessors;
  int blocks = grid;
  disguise_occupancy(kernel, block, shared, blocks);
  if (multiprocessors && blocks > 0) lower_to(grid, blocks * *multiprocessors);
}

}  // namespace gpuprobe
