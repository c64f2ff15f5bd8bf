#pragma once

#include <algorithm>
#include <gpuprobe/types/kernel.hpp>

#include "core/device/architecture.hpp"

namespace gpuprobe {

// How many blocks each resource of a multiprocessor has room for.
struct BlockLimits {
  Count warps;
  Count blocks;
  Count registers;
  Count shared_memory;
  Count barriers;

  Count least() const { return std::min({warps, blocks, registers, shared_memory, barriers}); }
};

// One multiprocessor, when all that occupancy depends on is known. Follows cuda_occupancy.h.
struct Multiprocessor {
  Architecture limits;

  // The architecture's row, overridden by what the profile itself says.
  static std::optional<Multiprocessor> of(const Profile& gpu);

  Count max_warps() const { return limits.max_threads_per_sm / kWarpSize; }

  // The largest block whose registers fit.
  Threads max_threads(Registers registers) const;

  // `shared` is static and dynamic together, and taken to be opted into. `block` is at least 1.
  BlockLimits blocks(Threads block, Registers registers, Bytes shared, Count barriers,
                     std::optional<Count> carveout = {}) const;
  Count blocks_by_shared(Bytes shared, std::optional<Count> carveout = {}) const;
};

// The largest block of the kernel that is sure to fit, even if its registers are unknown.
Threads safe_block_limit(const Multiprocessor& sm, const Kernel& kernel);

}  // namespace gpuprobe
