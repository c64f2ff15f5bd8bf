#include "core/device/ranges.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {
namespace {

// An integrated GPU's total is all of the system's RAM. A system with no desktop needs 256 MiB of
// it. One with a desktop, and the program's host side, may need 1.5 GiB and a twentieth of the
// rest.
Range without_the_system(Range total) {
  constexpr Bytes kSmallestSystem = 256 * kMiB;
  constexpr Bytes kDesktop = 1536 * kMiB;
  return {std::max<Bytes>(0, total.low - kDesktop) / 20 * 19,
          std::max<Bytes>(0, total.high - kSmallestSystem)};
}

std::optional<Range> total_memory_of(const Profile& gpu) {
  if (gpu.memory_range || !gpu.global_memory) return gpu.memory_range;
  const auto reserved = gpu.attributes.find(kReservedMemory);
  const Bytes kept = reserved == gpu.attributes.end() ? 0 : reserved->second;
  const Bytes total = *gpu.global_memory - std::clamp<Bytes>(kept, 0, *gpu.global_memory);
  return Range{total, total};
}

}  // namespace

std::optional<Range> memory_of(const Profile& gpu) {
  const std::optional<Range> total = total_memory_of(gpu);
  return total && gpu.integrated == true ? without_the_system(*total) : total;
}

std::optional<Range> multiprocessors_of(const Profile& gpu) {
  if (gpu.multiprocessor_range || !gpu.multiprocessors) return gpu.multiprocessor_range;
  return Range{*gpu.multiprocessors, *gpu.multiprocessors};
}

}  // namespace gpuprobe
