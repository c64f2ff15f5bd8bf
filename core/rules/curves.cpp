#include "core/rules/curves.hpp"

#include "core/base/numbers.hpp"
#include "core/rules/occupancy.hpp"

namespace gpuprobe {

OccupancyResult occupancy_curves(const Profile& gpu, const Kernel& kernel, Threads block,
                                 Bytes dynamic_shared) {
  OccupancyResult result{.gpu = gpu.name};
  const std::optional<Multiprocessor> sm = Multiprocessor::of(gpu);
  if (!sm || !kernel.registers || !kernel.static_shared) return result;
  const auto room = [&](Threads threads, Registers registers, Bytes shared) {
    BlockLimits limits =
        sm->blocks(threads, registers, saturating_add(*kernel.static_shared, shared),
                   kernel.barriers.value_or(1));
    if (threads > kernel.launch_bounds.value_or(kUnbounded)) limits.warps = 0;
    limits.blocks = std::min(limits.blocks, kernel.max_blocks_per_sm.value_or(kUnbounded));
    return limits;
  };
  const auto point = [&](Count value, Threads threads, Registers registers, Bytes shared) {
    const Count blocks = room(threads, registers, shared).least();
    return OccupancyPoint{value, blocks, blocks * divide_up(threads, kWarpSize)};
  };

  const BlockLimits here = room(block, *kernel.registers, dynamic_shared);
  result.blocks_per_sm = here.least();
  result.warps_per_sm = here.least() * divide_up(block, kWarpSize);
  result.max_warps_per_sm = sm->max_warps();
  for (const auto& [name, limit] : {std::pair{"warps", here.warps},
                                    {"blocks", here.blocks},
                                    {"registers", here.registers},
                                    {"shared-memory", here.shared_memory},
                                    {"barriers", here.barriers}}) {
    if (limit == here.least()) result.limited_by.emplace_back(name);
  }
  for (Threads threads = kWarpSize; threads <= kMaxThreadsPerBlock; threads += kWarpSize) {
    result.by_block.push_back(point(threads, threads, *kernel.registers, dynamic_shared));
  }
  for (Registers registers = 1; registers <= sm->limits.max_registers_per_thread; ++registers) {
    result.by_registers.push_back(point(registers, block, registers, dynamic_shared));
  }
  const Bytes most = std::min(sm->limits.shared_per_block_optin, kMiB);
  for (Bytes shared = 0; shared <= most + kKiB; shared += kKiB) {
    result.by_shared.push_back(point(shared, block, *kernel.registers, shared));
  }
  return result;
}

}  // namespace gpuprobe
