#include "core/rules/occupancy.hpp"

#include "core/base/numbers.hpp"

namespace gpuprobe {
namespace {

Registers registers_per_warp(const Architecture& limits, Registers per_thread) {
  // Allocation units are powers of two, and a mask is faster than dividing.
  const Registers mask = limits.register_allocation_unit - 1;
  return (per_thread * kWarpSize + mask) & ~mask;
}

// How much of L1 becomes shared memory. The preferred carve-out is rounded up to a size that the
// architecture offers, and that holds at least one block.
Bytes carved_out(const Architecture& limits, Count percent, Bytes block) {
  if (limits.capability.major < 7) return limits.shared_per_sm;
  const Bytes smallest = limits.capability == ComputeCapability{7, 5} ? 32 * kKiB : 0;
  const Bytes wanted = std::max({limits.shared_per_sm * percent / 100, block, smallest});
  for (const Bytes size : {8, 16, 32, 64, 100, 132, 164, 196}) {
    if (wanted <= size * kKiB) return std::min(size * kKiB, limits.shared_per_sm);
  }
  return limits.shared_per_sm;
}

}  // namespace

std::optional<Multiprocessor> Multiprocessor::of(const Profile& gpu) {
  std::optional<Multiprocessor> sm;
  const Architecture* architecture = find_architecture(gpu.compute_capability);
  if (architecture == nullptr) return sm;
  Architecture& limits = sm.emplace(Multiprocessor{*architecture}).limits;
  const auto prefer = [](Count& limit, const std::optional<Count>& fact) {
    limit = fact.value_or(limit);
  };
  prefer(limits.max_threads_per_sm, gpu.max_threads_per_multiprocessor);
  prefer(limits.max_blocks_per_sm, gpu.max_blocks_per_multiprocessor);
  prefer(limits.registers_per_sm, gpu.registers_per_multiprocessor);
  prefer(limits.registers_per_block, gpu.registers_per_block);
  prefer(limits.shared_per_sm, gpu.shared_per_multiprocessor);
  prefer(limits.shared_per_block_optin, gpu.shared_per_block_optin);
  prefer(limits.reserved_shared_per_block, gpu.reserved_shared_per_block);
  return sm;
}

Threads Multiprocessor::max_threads(Registers registers) const {
  if (registers > limits.max_registers_per_thread) return 0;
  if (registers == 0) return kMaxThreadsPerBlock;
  // A block's warps are rounded up to fill the sub-partitions. Compute capability 6.0 has two of
  // them, but the driver also requires the block to fit in the four of 6.1.
  const Count partitions = limits.capability.major == 6 ? 4 : limits.sub_partitions;
  const Count warps = limits.registers_per_block / registers_per_warp(limits, registers);
  return std::min(kMaxThreadsPerBlock, (warps & ~(partitions - 1)) * kWarpSize);
}

Count Multiprocessor::blocks_by_shared(Bytes shared, std::optional<Count> carveout) const {
  if (shared > limits.shared_per_block_optin) return 0;
  const Bytes mask = limits.shared_allocation_unit - 1;
  const Bytes allocated = (shared + limits.reserved_shared_per_block + mask) & ~mask;
  if (allocated == 0) return kUnbounded;
  return (carveout ? carved_out(limits, *carveout, allocated) : limits.shared_per_sm) / allocated;
}

BlockLimits Multiprocessor::blocks(Threads block, Registers registers, Bytes shared, Count barriers,
                                   std::optional<Count> carveout) const {
  const Count warps = divide_up(block, kWarpSize);
  BlockLimits room{.warps = block > kMaxThreadsPerBlock ? 0 : max_warps() / warps,
                   .blocks = limits.max_blocks_per_sm,
                   .registers = kUnbounded,
                   .shared_memory = blocks_by_shared(shared, carveout),
                   .barriers = kUnbounded};
  if (block > max_threads(registers)) {
    room.registers = 0;
  } else if (registers > 0) {
    const Count warps_per_partition =
        limits.registers_per_sm / (limits.sub_partitions * registers_per_warp(limits, registers));
    room.registers = warps_per_partition * limits.sub_partitions / warps;
  }
  if (barriers > 0 && limits.barriers_per_sm > 0) room.barriers = limits.barriers_per_sm / barriers;
  return room;
}

Threads safe_block_limit(const Multiprocessor& sm, const Kernel& kernel) {
  // The compiler keeps registers low enough for the launch bounds.
  if (!kernel.registers && kernel.launch_bounds) {
    return std::min(*kernel.launch_bounds, kMaxThreadsPerBlock);
  }
  return std::min({sm.max_threads(kernel.registers.value_or(sm.limits.max_registers_per_thread)),
                   kernel.launch_bounds.value_or(kUnbounded),
                   kernel.max_threads.value_or(kUnbounded)});
}

}  // namespace gpuprobe
