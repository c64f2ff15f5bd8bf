#pragma once

#include <gpuprobe/detail/coverage.hpp>
#include <gpuprobe/detail/plan.hpp>
#include <type_traits>

namespace gpuprobe {

// The planner's answers to the usual problems, worked out in advance. It is the hot path of a bound
// kernel, so it is inlined into the caller, where constraints that are constant cost nothing.
struct Shortcuts {
  // Constraints on a block come down to its least and greatest power of two, from 32 to 1,024.
  static constexpr int kSteps = 6;
  static constexpr int kFirstStep = 5;

  // Each kind of problem has answers of its own. Those before kPlane have one dimension.
  enum Kind { kLine, kLineOfAnyBlock, kGridStride, kPlane, kVolume, kKinds };
  template <class AnyProblem>
  [[gnu::always_inline]] static constexpr Kind kind_of(const AnyProblem& problem) {
    if (problem.elements.z > 1) return kVolume;
    if (problem.elements.y > 1) return kPlane;
    if (problem.grid_stride) return kGridStride;
    return problem.any_block_size ? kLineOfAnyBlock : kLine;
  }

  struct Answer {
    // An index into kBlockSizes, plus one. 0 leaves the problem to the planner.
    std::uint8_t block : 4;
    std::uint8_t basis : 4;
  };
  struct Block {
    // A lower bound unless `exact_residency`.
    Count blocks_per_sm = 0;
    // The dynamic shared memory that costs this block no occupancy.
    Bytes free_shared = 0;
  };
  // The best block where shared memory lowers occupancy. `block` is as in an Answer.
  struct Pick {
    unsigned block = 0;
    unsigned blocks_per_sm = 0;
  };
  static constexpr int kResidencyBits = 8;

  // By the kind, the least step, the greatest, and the bucket.
  Answer answers[kKinds][kSteps][kSteps][kBuckets]{};
  std::array<Block, kBlockSizes.size()> blocks;
  // For planes and for volumes, by the step of the block's threads.
  BlockShape shapes[2][kSteps];
  Dim3 max_grid;
  Count multiprocessors = 0;
  bool exact_residency = false;
  // Picks that were asked for before. Each word holds its whole question as well as the answer, so
  // threads share them without a lock, and losing one costs only time.
  mutable std::uint64_t picks[1024]{};

  // `problem` has the fields of a Problem. `choose(bucket, least_step, greatest_step)` makes a Pick
  // that is not remembered; without it, such a problem is left to the planner.
  template <class AnyProblem, class Choose = std::nullptr_t>
  [[gnu::always_inline]] bool plan(const AnyProblem& problem, Plan& plan,
                                   [[maybe_unused]] Choose choose = nullptr) const {
    const Dim3& elements = problem.elements;
    const Count multiple = problem.multiple_of;
    const Count most = problem.max_block == 0 ? 1024 : Count{problem.max_block};
    // Small enough that nothing below overflows, and not negative.
    const auto small = [](Count value, int bits) { return (std::uint64_t(value) >> bits) == 0; };
    const bool flat = (elements.y == 1) & (elements.z == 1);
    if (problem.cooperative || !small(elements.x - 1, flat ? 41 : 24) || multiple > 1024 ||
        most < 32 ||
        !small((elements.y - 1) | (elements.z - 1) | multiple | problem.shared_per_block, 18) ||
        !small(problem.shared_per_thread, 17) || !is_power_of_two(multiple) ||
        (!flat && problem.grid_stride)) {
      return false;
    }
    const auto step = [](Count threads) { return 63 - __builtin_clzll(threads) - kFirstStep; };
    const int least = step(std::max<Count>(multiple, 32));
    const int greatest = step(std::min<Count>(most, 1024));
    const std::size_t bucket = bucket_of(elements.x * elements.y * elements.z);
    const Kind kind = kind_of(problem);
    const Answer answer = answers[kind][least][greatest][bucket];
    if (answer.block == 0) return false;
    Threads threads = kBlockSizes[answer.block - 1];
    Count resident = blocks[answer.block - 1].blocks_per_sm;
    const Bytes shared = problem.shared_per_block + problem.shared_per_thread * threads;
    if (shared > 0 && shared > blocks[answer.block - 1].free_shared) {
      const std::uint64_t demand = Count{problem.shared_per_thread} << 27 |
                                   Count{problem.shared_per_block} << 9 | kind << 6 | least << 3 |
                                   greatest;
      constexpr int kPickBits = 4 + kResidencyBits;
      const std::uint64_t question = demand << 8 | bucket;
      // The buckets of one demand take neighbouring words, and so never displace each other.
      std::uint64_t& slot =
          picks[((demand * 0x9e3779b97f4a7c15 >> 54) + bucket) % std::size(picks)];
      std::uint64_t word = __atomic_load_n(&slot, __ATOMIC_RELAXED);
      if (word >> kPickBits != question) {
        if constexpr (std::is_null_pointer_v<Choose>) {
          return false;
        } else {
          const Pick pick = choose(bucket, least, greatest);
          word = question << kPickBits | pick.blocks_per_sm << 4 | pick.block;
          __atomic_store_n(&slot, word, __ATOMIC_RELAXED);
        }
      }
      if (word % 16 == 0) return false;
      threads = kBlockSizes[word % 16 - 1];
      resident = static_cast<Count>(word % (1 << kPickBits) >> 4);
    }
    plan.dynamic_shared = problem.shared_per_block + problem.shared_per_thread * threads;
    plan.blocks_per_sm = exact_residency ? resident : 0;
    plan.basis = static_cast<Basis>(answer.basis);
    if (flat) {
      const Count covering = units_to_cover(elements.x, threads);
      plan.block = {threads};
      plan.grid = {problem.grid_stride ? std::min(covering, resident * multiprocessors) : covering};
    } else {
      plan.block = shape_block(threads, shapes[kind - kPlane][step(threads)], elements, max_grid);
      plan.grid = covering_grid(elements, plan.block, {});
    }
    return fits_within(plan.grid, max_grid);
  }
};

}  // namespace gpuprobe
