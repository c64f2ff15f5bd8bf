#pragma once

#include <gpuprobe/types/device.hpp>
#include <span>

namespace gpuprobe {

// The limits that every GPU of one compute capability shares. docs/gpus.md gives the sources.
struct Architecture {
  // The number in "sm_86".
  int sm = 0;
  ComputeCapability capability{sm / 10, sm % 10};
  Threads max_threads_per_sm = 2048;
  Count max_blocks_per_sm = 32;
  Bytes shared_per_sm = 49152;
  Bytes reserved_shared_per_block = sm >= 80 ? 1024 : 0;
  Bytes shared_per_block_optin = sm >= 70 ? shared_per_sm - reserved_shared_per_block : 49152;
  Bytes shared_allocation_unit = sm >= 80 || sm < 30 ? 128 : 256;
  Registers registers_per_sm = sm >= 30 ? 65536 : 32768;
  Registers registers_per_block = sm >= 30 ? 65536 : 32768;
  Registers max_registers_per_thread = sm > 30 ? 255 : 63;
  // A warp's registers are rounded up to a multiple of this.
  Registers register_allocation_unit = sm >= 30 ? 256 : 64;
  // A multiprocessor is split into this many parts, which share its registers equally.
  Count sub_partitions = sm >= 30 ? 4 : 2;
  // 0 where barriers do not limit occupancy.
  Count barriers_per_sm = sm >= 110 ? 24 : sm >= 90 ? 64 : 0;
  // The most blocks in a cluster that any card allows: 0 for none, 8 where only that is documented.
  Count max_cluster_size = sm >= 90 ? 8 : 0;
};

constexpr Threads kWarpSize = 32;
constexpr Threads kMaxThreadsPerBlock = 1024;
constexpr Count kPortableClusterSize = 8;

// Oldest first.
std::span<const Architecture> architectures();

// Null for one that is not in the table, since a new minor version may change any limit.
const Architecture* find_architecture(std::optional<ComputeCapability> capability);

// Any GPU of the architecture, named "sm_86". Its memory and multiprocessors are unknown.
Profile profile_of(const Architecture& architecture);

// Fills the profile's unknown facts from its compute capability, and marks them so.
void fill_from_architecture(Profile& profile);

}  // namespace gpuprobe
