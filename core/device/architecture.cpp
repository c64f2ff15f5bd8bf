#include "core/device/architecture.hpp"

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {
namespace {

// A row gives only the limits that differ from Architecture's defaults.
constexpr Architecture kArchitectures[] = {
    {.sm = 20, .max_threads_per_sm = 1536, .max_blocks_per_sm = 8},
    {.sm = 21, .max_threads_per_sm = 1536, .max_blocks_per_sm = 8},
    {.sm = 30, .max_blocks_per_sm = 16},
    {.sm = 32, .max_blocks_per_sm = 16, .registers_per_block = 32768},
    {.sm = 35, .max_blocks_per_sm = 16},
    {.sm = 37, .max_blocks_per_sm = 16, .shared_per_sm = 112 * kKiB, .registers_per_sm = 131072},
    {.sm = 50, .shared_per_sm = 64 * kKiB},
    {.sm = 52, .shared_per_sm = 96 * kKiB},
    {.sm = 53, .shared_per_sm = 64 * kKiB, .registers_per_block = 32768},
    {.sm = 60, .shared_per_sm = 64 * kKiB, .sub_partitions = 2},
    {.sm = 61, .shared_per_sm = 96 * kKiB},
    {.sm = 62, .shared_per_sm = 64 * kKiB, .registers_per_block = 32768},
    {.sm = 70, .shared_per_sm = 96 * kKiB},
    {.sm = 72, .shared_per_sm = 96 * kKiB},
    {.sm = 75, .max_threads_per_sm = 1024, .max_blocks_per_sm = 16, .shared_per_sm = 64 * kKiB},
    {.sm = 80, .shared_per_sm = 164 * kKiB},
    {.sm = 86, .max_threads_per_sm = 1536, .max_blocks_per_sm = 16, .shared_per_sm = 100 * kKiB},
    {.sm = 87, .max_threads_per_sm = 1536, .max_blocks_per_sm = 16, .shared_per_sm = 164 * kKiB},
    {.sm = 88, .max_threads_per_sm = 1536, .max_blocks_per_sm = 16, .shared_per_sm = 100 * kKiB},
    {.sm = 89, .max_threads_per_sm = 1536, .max_blocks_per_sm = 24, .shared_per_sm = 100 * kKiB},
    {.sm = 90, .shared_per_sm = 228 * kKiB, .max_cluster_size = 16},
    {.sm = 100, .shared_per_sm = 228 * kKiB, .max_cluster_size = 16},
    {.sm = 103, .shared_per_sm = 228 * kKiB},
    {.sm = 110, .max_threads_per_sm = 1536, .max_blocks_per_sm = 24, .shared_per_sm = 228 * kKiB},
    {.sm = 120, .max_threads_per_sm = 1536, .max_blocks_per_sm = 24, .shared_per_sm = 100 * kKiB},
    {.sm = 121, .max_threads_per_sm = 1536, .max_blocks_per_sm = 24, .shared_per_sm = 100 * kKiB},
};

}  // namespace

std::span<const Architecture> architectures() { return kArchitectures; }

const Architecture* find_architecture(std::optional<ComputeCapability> capability) {
  if (!capability) return nullptr;
  // CUDA 12.8 and 12.9 call 11.0 by this name.
  if (*capability == ComputeCapability{10, 1}) capability = ComputeCapability{11, 0};
  for (auto row = std::rbegin(kArchitectures); row != std::rend(kArchitectures); ++row) {
    if (row->capability == *capability) return &*row;
  }
  return nullptr;
}

Profile profile_of(const Architecture& architecture) {
  Profile profile{.name = cat("sm_", architecture.sm)};
  profile.compute_capability = architecture.capability;
  profile.source = Source::kArchitecture;
  profile.shared_per_block = 49152;
  profile.shared_per_block_optin = architecture.shared_per_block_optin;
  profile.shared_per_multiprocessor = architecture.shared_per_sm;
  profile.reserved_shared_per_block = architecture.reserved_shared_per_block;
  profile.registers_per_block = architecture.registers_per_block;
  profile.registers_per_multiprocessor = architecture.registers_per_sm;
  profile.max_registers_per_thread = architecture.max_registers_per_thread;
  profile.warp_size = kWarpSize;
  profile.max_threads_per_block = kMaxThreadsPerBlock;
  profile.max_threads_per_multiprocessor = architecture.max_threads_per_sm;
  profile.max_blocks_per_multiprocessor = architecture.max_blocks_per_sm;
  profile.max_block = Dim3{1024, 1024, 64};
  profile.max_grid = Dim3{architecture.sm < 30 ? 65535 : 2147483647, 65535, 65535};
  profile.constant_memory = 65536;
  profile.cooperative_launch = architecture.sm >= 60;
  profile.cluster_launch = architecture.max_cluster_size > 0;
  return profile;
}

void fill_from_architecture(Profile& profile) {
  if (const Architecture* architecture = find_architecture(profile.compute_capability)) {
    fill_gaps(profile, profile_of(*architecture));
  }
}

}  // namespace gpuprobe
