#pragma once

#include <gpuprobe/types/device.hpp>
#include <span>

namespace gpuprobe {

// The limits that every GPU of one compute capability shares. docs/gpus.md gives the sources.
struct Architecture {
  ComputeCapability capability;
  const char* family;
  Threads max_threads_per_sm;
  Count max_blocks_per_sm;
  Registers registers_per_sm;
  Registers registers_per_block;
  Registers max_registers_per_thread;
  Bytes shared_per_sm;
  Bytes shared_per_block_optin;
  Bytes reserved_shared_per_block;
  Bytes shared_allocation_unit;
  // Per warp.
  Registers register_allocation_unit;
  // Each holds an equal share of the registers, and whole warps.
  Count sub_partitions;
  // 0 where barriers do not limit occupancy.
  Count barriers_per_sm;
  // The most blocks in a cluster that any card allows: 0 for none, 8 where only that is documented.
  Count max_cluster_size;
};

constexpr Threads kWarpSize = 32;
constexpr Threads kMaxThreadsPerBlock = 1024;
constexpr Count kPortableClusterSize = 8;

// Oldest first.
std::span<const Architecture> architectures();

// Null when unknown: a new minor version inherits nothing from its major.
const Architecture* find_architecture(std::optional<ComputeCapability> capability);

// Any GPU of the architecture, named "sm_86". Its memory and multiprocessors are unknown.
Profile profile_of(const Architecture& architecture);

// Fills the profile's unknown facts from its compute capability, and marks them so.
void fill_from_architecture(Profile& profile);

}  // namespace gpuprobe
