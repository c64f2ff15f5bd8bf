#include "core/spec/prefilter.hpp"

#include "core/base/numbers.hpp"
#include "core/device/ranges.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {

void SpecUsage::measure(const CompiledSpec& spec, const Demand& all) {
  kernels.resize(spec.kernel_count());
  well_formed = true;
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    const KernelDemand& demand = all.of(kernel);
    const SpecLaunch& launch = spec.launch(kernel);
    const auto& slots = demand.slots;
    const Dim3 grid = demand.dimensions(Demand::kGrid);
    const Dim3 cluster = demand.dimensions(Demand::kCluster);
    const Threads threads = volume(demand.dimensions(Demand::kBlock));
    const Threads given_threads = launch.block.empty() ? 0 : threads;
    const Count cluster_size = launch.cluster.empty() ? 0 : volume(cluster);
    const Count resident = launch.cooperative ? volume(grid) : 0;
    // In the order of KernelUsage::Resource.
    kernels[kernel].amounts = {
        saturating_add(slots[Demand::kStaticShared], slots[Demand::kDynamicShared]),
        slots[Demand::kGlobalMemory],
        given_threads,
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
    well_formed &=
        threads > 0 && volume(grid) > 0 && volume(cluster) > 0 &&
        (!spec.kernel(kernel).launch_bounds || given_threads <= slots[Demand::kLaunchBounds]);
    for (int axis = 0; cluster_size > 1 && !launch.grid.empty() && axis < 3; ++axis) {
      well_formed &= grid[axis] % cluster[axis] == 0;
    }
  }
}

Prefilter::KernelLimits::KernelLimits(const CompiledSpec& spec, const Trial& trial,
                                      std::size_t kernel) {
  using enum KernelUsage::Resource;
  const Profile& gpu = trial.gpu();
  const Kernel& image = trial.kernel(kernel);
  const SpecLaunch& launch = spec.launch(kernel);
  const std::optional<Multiprocessor> own_sm = Multiprocessor::of(gpu);
  most.fill(kUnbounded);
  lower(kShared, max_dynamic_shared(gpu, image));
  if (!image.arch.ends_with('a')) lower(kStaticShared, gpu.shared_per_block);
  lower(kThreads, gpu.max_threads_per_block);
  if (!spec.kernel(kernel).launch_bounds) lower(kThreads, image.launch_bounds);
  if (image.required_block) lower(kThreads, volume(*image.required_block));
  lower(kRegisters, gpu.max_registers_per_thread);
  lower(kStack, kRefusedStack - 1);
  if (gpu.max_grid) lower(kGridX, gpu.max_grid->x);
  if (gpu.max_grid) lower(kGridYOrZ, std::max(gpu.max_grid->y, gpu.max_grid->z));
  if (gpu.max_block) lower(kBlockZ, gpu.max_block->z);
  if (gpu.cluster_launch == false) lower(kCluster, 0);
  if (!launch.non_portable_cluster) lower(kCluster, kPortableClusterSize);
  if (gpu.cooperative_launch == false) lower(kResidentBlocks, 0);

  image_registers = image.registers.value_or(0);
  image_shared = image.static_shared.value_or(0);
  for (std::size_t registers = 0; registers < largest_block.size(); ++registers) {
    const Registers used = std::max(image_registers, static_cast<Registers>(registers));
    largest_block[registers] =
        static_cast<std::int16_t>(own_sm ? own_sm->max_threads(used) : INT16_MAX);
  }
  const std::optional<Range> count = multiprocessors_of(gpu);
  if (!launch.cooperative || launch.grid.empty() || launch.block.empty() || !own_sm || !count) {
    return;
  }
  sm = own_sm;
  multiprocessors = count->high;
  lower(kResidentBlocks, saturating_multiply(multiprocessors, own_sm->limits.max_blocks_per_sm));
  lower(kResidentWarps, saturating_multiply(multiprocessors, own_sm->max_warps()));
  lower(kResidentShared, saturating_multiply(multiprocessors, own_sm->limits.shared_per_sm));
  lower(kResidentRegisters, saturating_multiply(multiprocessors, own_sm->limits.registers_per_sm));
}

bool Prefilter::KernelLimits::passes_together(const KernelUsage::Amounts& amounts) const {
  using enum KernelUsage::Resource;
  const Registers registers = std::min(amounts[kRegisters], std::ssize(largest_block) - 1);
  if (largest_block[registers] < std::min<Threads>(amounts[kThreads], INT16_MAX)) return false;
  if (!sm) return true;
  const BlockLimits resident = sm->blocks(amounts[kThreads], registers + image_registers,
                                          amounts[kShared] + image_shared, 1);
  return amounts[kResidentBlocks] <= saturating_multiply(resident.least(), multiprocessors);
}

Prefilter::Prefilter(const CompiledSpec& spec, const Trial& trial)
    : gpu_(trial.gpu()), fixed_memory_(trial.fixed_memory()) {
  for (std::size_t kernel = 0; kernel < spec.kernel_count(); ++kernel) {
    kernels_.emplace_back(spec, trial, kernel);
    const Formula* stack = spec.cost(Demand::kStack, kernel);
    varying_stack_ |= gpu_.available() && stack != nullptr && stack->expression.uses() != 0;
  }
  if (gpu_.available()) {
    kernels_[0].lower(KernelUsage::kMemory, gpu_.allocatable(fixed_memory_).high);
  }
}

bool Prefilter::memory_passes(const SpecUsage& usage) const {
  ProgramMemory memory = fixed_memory_;
  add_allocations(memory, usage.kernels[0].amounts[KernelUsage::kMemory]);
  for (const KernelUsage& kernel : usage.kernels) {
    raise_stack(memory, kernel.amounts[KernelUsage::kStack]);
  }
  const Verdict verdict = gpu_.fits(memory);
  return safe_memory_only_ ? verdict == Verdict::kOk : verdict != Verdict::kFails;
}

void Prefilter::limit_block(std::size_t kernel, Threads most) {
  kernels_[kernel].lower(KernelUsage::kThreads, most);
}

void Prefilter::keep_to_safe_memory() {
  if (!gpu_.available() || !gpu_.resident_threads()) return;
  safe_memory_only_ = true;
  kernels_[0].lower(KernelUsage::kMemory, gpu_.allocatable(fixed_memory_).low);
}

void Prefilter::widen(const Prefilter& other) {
  for (std::size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
    KernelLimits& own = kernels_[kernel];
    const KernelLimits& theirs = other.kernels_[kernel];
    const auto larger = [](auto a, auto b) { return std::max(a, b); };
    std::ranges::transform(own.most, theirs.most, own.most.begin(), larger);
    std::ranges::transform(own.largest_block, theirs.largest_block, own.largest_block.begin(),
                           larger);
    own.sm.reset();
  }
  varying_stack_ = false;
}

}  // namespace gpuprobe
