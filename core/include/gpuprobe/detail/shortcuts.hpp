#pragma once

#include <gpuprobe/detail/coverage.hpp>
#include <gpuprobe/detail/plan.hpp>

namespace gpuprobe {

// The planner's answers to the usual problems, worked out in advance. It is the hot path of a bound
// kernel, so it is inlined into the caller, where constraints that are constant cost nothing.
struct Shortcuts {
  // Constraints on a block come down to its least and greatest power of two, from 32 to 1,024.
  static constexpr int kSteps = 6;
  static constexpr int kFirstStep = 5;

  struct Answer {
    // An index into kBlockSizes, plus one. 0 leaves the problem to the planner.
    std::uint8_t block : 4;
    std::uint8_t basis : 4;
  };
  struct Block {
    Count blocks_per_sm = 0;
    // The dynamic shared memory that costs this block no occupancy.
    Bytes free_shared = -1;
    Count stride_blocks = 0;
  };

  // By whether any block size is allowed, the least step, the greatest, and the bucket.
  Answer answers[2][kSteps][kSteps][kBuckets]{};
  std::array<Block, kBlockSizes.size()> blocks;
  Dim3 max_grid;
  // Stored choices name exact shapes, which only the planner compares.
  bool may_reshape = false;

  // `problem` has the fields of a Problem.
  template <class AnyProblem>
  [[gnu::always_inline]] bool plan(const AnyProblem& problem, Plan& plan) const {
    const Dim3& elements = problem.elements;
    const Count multiple = problem.multiple_of;
    const Count most = problem.max_block == 0 ? 1024 : Count{problem.max_block};
    // Small enough that nothing below overflows, and not negative.
    const auto small = [](Count value, int bits) { return (std::uint64_t(value) >> bits) == 0; };
    const bool flat = (elements.y == 1) & (elements.z == 1);
    if (problem.cooperative || !small(elements.x - 1, flat ? 41 : 24) || multiple > 1024 ||
        most < 32 ||
        !small((elements.y - 1) | (elements.z - 1) | multiple | problem.shared_per_thread |
                   problem.shared_per_block,
               18) ||
        !is_power_of_two(multiple) || (!flat && (!may_reshape || problem.grid_stride))) {
      return false;
    }
    const auto step = [](Count threads) { return 63 - __builtin_clzll(threads) - kFirstStep; };
    const Answer answer =
        answers[problem.any_block_size][step(std::max<Count>(multiple, 32))]
               [step(std::min<Count>(most, 1024))][bucket_of(elements.x * elements.y * elements.z)];
    if (answer.block == 0) return false;
    const Threads threads = kBlockSizes[answer.block - 1];
    const Block& block = blocks[answer.block - 1];
    plan.dynamic_shared = problem.shared_per_block + problem.shared_per_thread * threads;
    plan.blocks_per_sm = block.blocks_per_sm;
    plan.basis = static_cast<Basis>(answer.basis);
    if (flat) {
      const Count covering = units_to_cover(elements.x, threads);
      plan.block = {threads};
      plan.grid = {problem.grid_stride ? std::min(covering, block.stride_blocks) : covering};
    } else {
      plan.block = shape_block(threads, elements, max_grid);
      plan.grid = covering_grid(elements, plan.block, {});
    }
    return plan.dynamic_shared <= block.free_shared && fits_within(plan.grid, max_grid);
  }
};

}  // namespace gpuprobe
