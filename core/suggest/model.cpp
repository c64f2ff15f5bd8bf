#include "core/suggest/model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/numbers.hpp"
#include "core/device/architecture.hpp"

// Times are in nanoseconds. The constants were fitted to an H100's times for the kernels in
// tests/fixtures/model other than the held-out ones; docs/tuning.md explains the terms.
namespace gpuprobe {
namespace {

// A multiprocessor starts one block in this time. Part of the first wave's starting hides nothing.
constexpr double kBlockStart = 80;
constexpr double kExposedStart = 0.23;
// Atomics on one cache line run one after another. Those on a table's words overlap.
constexpr double kContendedAtomic = 1.8;
constexpr double kTableAtomicsAtOnce = 24;

// A multiprocessor issues one warp's instruction in this time. Some instructions count for more.
constexpr double kIssueSlot = 0.14;
constexpr double kMemorySlots = 6.3;
constexpr double kSharedSlots = 1.3;
constexpr double kSlowMathSlots = 1.1;
constexpr double kTreeRoundSlots = 24;
// Where data decides the work, most warps do only this share of it.
constexpr double kUnevenShare = 0.11;
// While a block's last warps finish, its other warps' places stand empty.
constexpr double kDrain = 0.95;

// What one block takes when it has the multiprocessor to itself.
constexpr double kBlockLatency = 650;
constexpr double kWarpLatency = 9.7;
constexpr double kInstructionLatency = 1.4;
constexpr double kLoadLatency = 135;
constexpr double kBarrierLatencyPerWarp = 0.94;
constexpr double kTreeRoundLatency = 48;
// With uneven loops a block lasts as long as its slowest warp.
constexpr double kStragglePerWarp = 0.013;

// In two and three dimensions: how much of the shape's memory time limits a multiprocessor, and how
// much of it a block's last warp waits behind the others.
constexpr double kMemoryShare = 0.33;
constexpr double kMemoryQueue = 0.43;
// Over many waves, DRAM and not the start of blocks sets the pace, and large blocks drain slowly.
constexpr double kLargeBlockRisk = 0.0019;
// A block of few warps shares little of what it loads.
constexpr double kSmallShapeRisk = 4.5;

// In a grid-stride launch, a block costs about as much as this many of its threads do.
constexpr double kBlockCostInThreads = 16;

// The counts are estimates, and a wrong one costs most with a block of few warps.
constexpr double kSmallBlockRisk = 0.24;

double slots(const Work& work) {
  return work.instructions + kMemorySlots * work.memory_accesses +
         kSharedSlots * work.shared_accesses + kSlowMathSlots * work.slow_math;
}

double latency(const Work& work) {
  return kInstructionLatency * work.instructions + kLoadLatency * work.load_waits;
}

// Without the code: a short kernel that fills its static shared memory once for each block.
CodeTraits typical_traits(const Kernel& kernel) {
  const Count words = kernel.static_shared.value_or(0) / 4;
  return {.per_thread = {.instructions = 150, .memory_accesses = 4, .load_waits = 1},
          .per_block = {.instructions = 4 * words, .shared_accesses = words},
          .block_items = words};
}

double square(double value) { return value * value; }

}  // namespace

double estimate_time(const Profile& gpu, const Kernel& kernel, const Candidate& candidate) {
  const CodeTraits typical = typical_traits(kernel);
  const CodeTraits& code = kernel.traits ? *kernel.traits : typical;
  const double threads = candidate.block;
  const double warps = divide_up(candidate.block, kWarpSize);
  const double resident = candidate.blocks_per_sm;
  const double blocks = std::ceil(candidate.elements / threads);
  const double mean_blocks = blocks / gpu.multiprocessors.value_or(kTypicalMultiprocessors);
  // On the busiest multiprocessor.
  const double most_blocks = std::ceil(mean_blocks);
  const double waves = std::max(most_blocks / resident, 1.0);
  const double tree_rounds =
      double(code.tree_barriers) * std::bit_width(std::uint64_t(candidate.block) - 1);
  const double peer_instructions = threads * code.peer_instructions;

  const double starting = mean_blocks * kBlockStart;

  // A block flushes only the entries that its threads have touched.
  const double table_atomics = std::min<double>(code.per_block.block_atomics, 4 * threads);
  const double single_atomics =
      double(code.per_thread.block_atomics) + code.first_warp.block_atomics;
  const double atomics =
      blocks * kContendedAtomic * (single_atomics + table_atomics / kTableAtomicsAtOnce);

  const double warp_slots = slots(code.per_thread) * (code.uneven ? kUnevenShare : 1) +
                            tree_rounds * kTreeRoundSlots + peer_instructions;
  const double block_slots =
      warps * warp_slots + slots(code.first_warp) + slots(code.per_block) / kWarpSize;
  const double issuing =
      kIssueSlot * block_slots * (most_blocks + (waves > 1 ? kDrain * waves : 0));

  const double items = std::max<Count>(code.block_items, 1);
  const double lifetime =
      kBlockLatency + (kWarpLatency + kMemoryQueue * candidate.memory_time) * warps +
      latency(code.per_thread) * (code.uneven ? 1 + kStragglePerWarp * warps : 1) +
      latency(code.first_warp) + kInstructionLatency * peer_instructions +
      latency(code.per_block) * std::ceil(items / threads) / items +
      (code.per_thread.barriers + tree_rounds) * kBarrierLatencyPerWarp * warps +
      tree_rounds * kTreeRoundLatency;

  const double memory = kMemoryShare * candidate.memory_time * warps * most_blocks;

  const double shape_risk =
      candidate.memory_time > 0
          ? kSmallShapeRisk / (warps * warps) + kLargeBlockRisk * warps * std::log2(waves)
          : 0;

  // The limits overlap: the largest counts in full, and the others a little.
  const double overlapped = std::sqrt(square(starting) + square(atomics) + square(issuing) +
                                      square(waves * lifetime) + square(memory));
  return kExposedStart * kBlockStart * std::min(mean_blocks, resident) +
         overlapped * (1 + kSmallBlockRisk / warps + shape_risk);
}

// Once the GPU is full, the launch goes as fast as it has threads at work. Of the blocks that keep
// equally many, the largest does least of what each block does once: starting, filling a table,
// its atomics and its part in a barrier of the grid.
double estimate_grid_stride(const Profile& gpu, const Kernel& kernel, const Candidate& candidate) {
  const Count multiprocessors = gpu.multiprocessors.value_or(kTypicalMultiprocessors);
  if (candidate.elements < multiprocessors * kMaxThreadsPerBlock)
    return estimate_time(gpu, kernel, candidate);
  const double at_work = candidate.block * candidate.blocks_per_sm;
  return (1 + kBlockCostInThreads / candidate.block) / at_work;
}

}  // namespace gpuprobe
