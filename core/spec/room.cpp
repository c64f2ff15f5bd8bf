#include "core/spec/room.hpp"

#include "core/base/numbers.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

Bytes stack_cost(Bytes stack, Count threads) {
  return saturating_multiply(std::max<Bytes>(0, stack - kDefaultStack), threads);
}

}  // namespace

Load::Load(const CompiledSpec& spec, const Demand& demand) {
  const Spec& source = spec.spec();
  const auto& slots = demand.slots;
  const Dim3 grid = demand.dimensions(Demand::kGrid);
  const Dim3 cluster = demand.dimensions(Demand::kCluster);
  const Threads threads = volume(demand.dimensions(Demand::kBlock));
  const Count cluster_size = source.launch.cluster.empty() ? 0 : volume(cluster);
  const Count resident = source.launch.cooperative ? volume(grid) : 0;
  amounts = {
      saturating_add(slots[Demand::kStaticShared], slots[Demand::kDynamicShared]),
      slots[Demand::kGlobalMemory],
      source.launch.block.empty() ? 0 : threads,
      slots[Demand::kRegisters],
      slots[Demand::kStaticShared],
      slots[Demand::kStack],
      grid.x,
      std::max(grid.y, grid.z),
      slots[Demand::kBlock + 2],
      cluster_size,
      resident,
      saturating_multiply(resident, divide_up(threads, kWarpSize)),
      saturating_multiply(resident, slots[Demand::kDynamicShared]),
      saturating_multiply(resident, saturating_multiply(threads, slots[Demand::kRegisters]))};
  sound = threads > 0 && volume(grid) > 0 && volume(cluster) > 0 &&
          (!source.kernel.launch_bounds || amounts[kThreads] <= slots[Demand::kLaunchBounds]);
  for (int axis = 0; cluster_size > 1 && !source.launch.grid.empty() && axis < 3; ++axis) {
    sound = sound && grid[axis] % cluster[axis] == 0;
  }
}

Room::Room(const CompiledSpec& spec, const Trial& trial) {
  const Profile& gpu = trial.gpu();
  const Kernel& image = trial.kernel();
  const SpecLaunch& launch = spec.spec().launch;
  const std::optional<Multiprocessor> sm = Multiprocessor::of(gpu);
  most_.fill(kUnbounded);
  const auto cap = [&](Load::Kind kind, std::optional<Count> most) {
    lower(kind, most.value_or(kUnbounded));
  };

  cap(Load::kShared, max_dynamic_shared(gpu, image));
  if (!image.arch.ends_with('a')) cap(Load::kStaticShared, gpu.shared_per_block);
  cap(Load::kThreads, gpu.max_threads_per_block);
  if (!spec.spec().kernel.launch_bounds) cap(Load::kThreads, image.launch_bounds);
  if (image.required_block) cap(Load::kThreads, volume(*image.required_block));
  cap(Load::kRegisters, gpu.max_registers_per_thread);
  cap(Load::kStack, kRefusedStack - 1);
  if (gpu.max_grid) cap(Load::kGridX, gpu.max_grid->x);
  if (gpu.max_grid) cap(Load::kGridYOrZ, std::max(gpu.max_grid->y, gpu.max_grid->z));
  if (gpu.max_block) cap(Load::kBlockZ, gpu.max_block->z);
  if (gpu.cluster_launch == false) cap(Load::kCluster, 0);
  if (!launch.non_portable_cluster) cap(Load::kCluster, kPortableClusterSize);
  if (gpu.cooperative_launch == false) cap(Load::kResidentBlocks, 0);

  image_registers_ = image.registers.value_or(0);
  image_shared_ = image.static_shared.value_or(0);
  for (std::size_t registers = 0; registers < threads_.size(); ++registers) {
    const Registers used = std::max(image_registers_, static_cast<Registers>(registers));
    threads_[registers] = static_cast<std::int16_t>(sm ? sm->max_threads(used) : INT16_MAX);
  }
  if (const std::optional<Bytes> available = available_memory(gpu)) {
    const Formula* stack = spec.cost(Demand::kStack);
    const Count threads = stack_reserve(gpu, 1).value_or(0);
    const char* fault = nullptr;
    Bytes fixed = image.stack.value_or(0);
    if (stack != nullptr && stack->expression.uses() == 0) {
      fixed = std::max<Bytes>(0, stack->expression.evaluate({}, fault));
    } else if (stack != nullptr) {
      stack_threads_ = threads;
    }
    cap(Load::kMemory, std::max<Bytes>(-1, *available - stack_cost(fixed, threads)));
  }
  if (launch.cooperative && !launch.grid.empty() && !launch.block.empty() && sm &&
      gpu.multiprocessors) {
    sm_ = sm;
    multiprocessors_ = *gpu.multiprocessors;
    for (const auto& [kind, each] : {std::pair{Load::kResidentBlocks, sm->limits.max_blocks_per_sm},
                                     {Load::kResidentWarps, sm->max_warps()},
                                     {Load::kResidentShared, sm->limits.shared_per_sm},
                                     {Load::kResidentRegisters, sm->limits.registers_per_sm}}) {
      cap(kind, saturating_multiply(multiprocessors_, each));
    }
  }
}

bool Room::may_hold_together(const Load& load) const {
  const Load::Amounts& amounts = load.amounts;
  const Registers registers = std::min<Registers>(amounts[Load::kRegisters], 255);
  if (threads_[registers] < std::min<Threads>(amounts[Load::kThreads], INT16_MAX)) return false;
  const Bytes reserve = stack_cost(amounts[Load::kStack], stack_threads_);
  if (reserve > most_[Load::kMemory] - amounts[Load::kMemory]) return false;
  if (!sm_) return true;
  const BlockLimits resident = sm_->blocks(amounts[Load::kThreads], registers + image_registers_,
                                           amounts[Load::kShared] + image_shared_, 1);
  return amounts[Load::kResidentBlocks] <= saturating_multiply(resident.least(), multiprocessors_);
}

void Room::widen(const Room& other) {
  for (int kind = 0; kind < Load::kKinds; ++kind) {
    most_[kind] = std::max(most_[kind], other.most_[kind]);
  }
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    threads_[i] = std::max(threads_[i], other.threads_[i]);
  }
  stack_threads_ = std::min(stack_threads_, other.stack_threads_);
  sm_.reset();
}

}  // namespace gpuprobe
