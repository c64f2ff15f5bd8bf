#include "core/suggest/planner.hpp"

#include <bit>
#include <cmath>
#include <gpuprobe/detail/coverage.hpp>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/rules/check.hpp"
#include "core/rules/rules.hpp"
#include "core/suggest/model.hpp"
#include "core/suggest/sectors.hpp"

namespace gpuprobe {
namespace {

// A grid-stride launch of one dimension fills the GPU once. A grid of two or three seldom fills it
// exactly, so it gets this many times the blocks, and the part that is missing matters less.
constexpr Count kWavesOfRows = 4;
// Without the code, a problem of two or three dimensions gets the 16 x 16 that people are used to.
constexpr double kHabitualThreads = 256;

bool is_multiple(Count value, Count of) {
  return of == 0 || (is_power_of_two(of) ? value & (of - 1) : value % of) == 0;
}

}  // namespace

const char* describe(Obstacle obstacle) {
  constexpr std::array kTexts{
      "",
      "a size or constraint is negative",
      "the problem is empty: skip the launch",
      "no block that the kernel allows meets the constraints",
      "no block has room for that much shared memory",
      "every block that fits is banned",
      "this GPU cannot launch cooperatively, or how many blocks it holds is unknown",
      "a kernel that calls the device runtime cannot be cooperative",
      "the problem needs more blocks than a cooperative launch can hold: use a grid-stride loop",
      "the problem is too large for one grid: use a grid-stride loop"};
  return kTexts[static_cast<std::size_t>(obstacle)];
}

Planner::Planner(const Profile& gpu, const Kernel& kernel)
    : gpu_(gpu),
      kernel_(kernel),
      sm_(Multiprocessor::of(gpu)),
      exact_residency_(sm_ && kernel.registers && kernel.static_shared),
      block_limit_(std::min({sm_ ? safe_block_limit(*sm_, kernel) : kernel.max_threads.value_or(0),
                             gpu.max_threads_per_block.value_or(0), kMaxThreadsPerBlock})),
      shared_limit_(kernel.static_shared ? max_dynamic_shared(gpu, kernel).value_or(0) : 0),
      max_block_(gpu.max_block.value_or(Dim3{})),
      max_grid_(sure_max_grid(gpu.max_grid.value_or(Dim3{}), kernel)),
      cluster_(kernel.cluster.value_or(Dim3{})),
      unit_(kernel.grid_counts_clusters ? Dim3{} : cluster_),
      step_(grid_step(kernel)) {
  if (kernel.required_block)
    block_limit_ = std::min(volume(*kernel.required_block), kMaxThreadsPerBlock);
  // A lower bound where the kernel's registers are unknown, and a guess where the architecture is.
  for (Count warps = 1; warps < std::ssize(resident_); ++warps) {
    const Threads threads = warps * kWarpSize;
    const Count blocks =
        !sm_ ? gpu.max_threads_per_multiprocessor.value_or(0) / threads
             : sm_->blocks(threads, kernel.registers.value_or(sm_->limits.max_registers_per_thread),
                           kernel.static_shared.value_or(0), kernel.barriers.value_or(1))
                   .least();
    resident_[warps] =
        std::max<Count>(1, std::min(blocks, kernel.max_blocks_per_sm.value_or(blocks)));
  }
}

Result<Planner> Planner::make(const Profile& gpu, const Kernel& kernel,
                              std::span<const Choice> choices, std::optional<Count> only_elements) {
  const Launch smallest{.grid = kernel.cluster.value_or(Dim3{}),
                        .block = kernel.required_block.value_or(Dim3{})};
  for (const Finding& finding : check_launch(gpu, kernel, smallest, {.describe = false}).findings) {
    if (finding.severity == Severity::kError) return invalid(finding.message, ": ", finding.fix);
  }
  Planner planner(gpu, kernel);
  if (planner.block_limit_ == 0 || !gpu.max_block || !gpu.max_grid) {
    return invalid("the limits of this GPU's architecture are unknown");
  }
  const std::size_t first = bucket_of(std::max<Count>(1, only_elements.value_or(1)));
  const std::size_t last = only_elements ? first : kBuckets - 1;
  if (!choices.empty()) planner.learn(choices, first, last);
  planner.choose_shapes();
  planner.tabulate(first, last);
  return planner;
}

Bytes Planner::shared_for(const Problem& problem, Threads threads) {
  return saturating_add(problem.shared_per_block,
                        saturating_multiply(problem.shared_per_thread, threads));
}

Count Planner::resident(Threads threads, Bytes dynamic_shared) const {
  const Count most = resident_[units_to_cover(threads, kWarpSize)];
  if (dynamic_shared == 0 || !sm_) return most;
  return std::clamp<Count>(
      sm_->blocks_by_shared(kernel_.static_shared.value_or(0) + dynamic_shared), 1, most);
}

int Planner::step_of(Threads threads) {
  return std::bit_width(std::uint64_t(std::max(threads, kWarpSize))) - 1 - Shortcuts::kFirstStep;
}

double Planner::cost(Kind kind, Threads threads, Bytes dynamic_shared, Count elements) const {
  constexpr double kLastResort = 1e300;
  if (threads > block_limit_ || dynamic_shared > shared_limit_) return HUGE_VAL;
  if (threads < kWarpSize) return kLastResort / static_cast<double>(threads);
  Candidate candidate{threads, resident(threads, dynamic_shared), elements};
  if (kind == Kind::kGridStride) return estimate_grid_stride(gpu_, kernel_, candidate);
  if (kind >= Kind::kPlane) {
    if (!has_access_patterns(kernel_)) return std::abs(std::log2(threads / kHabitualThreads));
    candidate.memory_time = memory_times_[kind - Kind::kPlane][step_of(threads)];
  }
  return estimate_time(gpu_, kernel_, candidate);
}

Obstacle Planner::plan(const Problem& problem, Plan& plan) const {
  const auto choose = [&](std::size_t bucket, int least, int greatest) {
    return pick(problem, bucket, least, greatest);
  };
  if (shortcuts_.plan(problem, plan, choose)) return Obstacle::kNone;
  const Dim3& elements = problem.elements;
  if ((elements.x | elements.y | elements.z | problem.multiple_of | problem.max_block |
       problem.shared_per_thread | problem.shared_per_block) < 0) {
    return Obstacle::kNegative;
  }
  const Count total = volume(elements);
  if (total == 0) return Obstacle::kEmpty;
  const SizeClass& known = classes_[bucket_of(total) / 4];
  for (const Option& option : known.options) {
    if (option.serves(rank_of(elements)) &&
        try_option(problem, known, option, plan) == Obstacle::kNone)
      return Obstacle::kNone;
  }
  if (kernel_.required_block) return plan_with(problem, *kernel_.required_block, plan);
  return search(problem, known, plan);
}

Obstacle Planner::plan_with(const Problem& problem, const Dim3& block, Plan& plan) const {
  const SizeClass& known = classes_[bucket_of(volume(problem.elements)) / 4];
  return try_option(problem, known, {block, 0, Basis::kModel}, plan);
}

std::vector<Planner::Alternative> Planner::alternatives(const Problem& problem) const {
  const Kind kind = Shortcuts::kind_of(problem);
  const int rank = rank_of(problem.elements);
  const bool any_size = problem.any_block_size || !is_power_of_two(problem.multiple_of);
  const Count elements = volume(problem.elements);
  std::vector<Alternative> found;
  for (Threads threads = kWarpSize; threads <= block_limit_; threads += kWarpSize) {
    if (!is_power_of_two(threads) && !any_size) continue;
    for (const Dim3& block : shapes_of(kernel_, threads, rank)) {
      Plan plan;
      if (plan_with(problem, block, plan) != Obstacle::kNone) continue;
      const double time =
          rank == 1
              ? cost(kind, threads, plan.dynamic_shared, elements)
              : estimate_time(gpu_, kernel_,
                              {threads, resident(threads, plan.dynamic_shared),
                               saturating_multiply(
                                   volume(covering_grid(problem.elements, block, {})), threads),
                               memory_time(kernel_, block)});
      found.push_back({block, time});
    }
  }
  return found;
}

Obstacle Planner::search(const Problem& problem, const SizeClass& known, Plan& plan) const {
  const Count elements = smallest_in(bucket_of(volume(problem.elements)));
  const Kind kind = Shortcuts::kind_of(problem);
  Obstacle furthest = Obstacle::kNoBlock;
  double best = HUGE_VAL;
  const auto consider = [&](Threads threads) {
    if (threads > block_limit_) return;
    Plan candidate;
    const Dim3 block =
        kind < Kind::kPlane
            ? Dim3{threads}
            : shape_block(threads, shortcuts_.shapes[kind - Kind::kPlane][step_of(threads)],
                          problem.elements, max_grid_);
    const Option option{block, 0, Basis::kModel};
    const Obstacle obstacle = try_option(problem, known, option, candidate);
    furthest = std::max(furthest, obstacle);
    if (obstacle != Obstacle::kNone) return;
    const double time = cost(kind, threads, candidate.dynamic_shared, elements);
    if (time >= best) return;
    best = time;
    plan = candidate;
  };
  const bool odd_multiple = !is_power_of_two(problem.multiple_of);
  for (const Threads threads : kBlockSizes) {
    if (threads < kWarpSize && best < HUGE_VAL) break;
    if (kind == Kind::kLineOfAnyBlock || is_power_of_two(threads)) consider(threads);
  }
  for (Threads threads = problem.multiple_of; odd_multiple && threads <= block_limit_;) {
    consider(threads);
    threads += problem.multiple_of;
  }
  return best < HUGE_VAL ? Obstacle::kNone : furthest;
}

Obstacle Planner::try_option(const Problem& problem, const SizeClass& known, const Option& option,
                             Plan& plan) const {
  const Dim3& block = option.block;
  const Threads threads = volume(block);
  if (threads > block_limit_ || !fits_within(block, max_block_) ||
      (problem.max_block > 0 && threads > problem.max_block) ||
      !is_multiple(threads, problem.multiple_of) ||
      block != kernel_.required_block.value_or(block)) {
    return Obstacle::kNoBlock;
  }
  const Bytes shared = std::max(option.dynamic_shared, shared_for(problem, threads));
  if (shared > shared_limit_) return Obstacle::kSharedMemory;
  if (known.bans.covers(std::array{block.x, block.y, block.z, shared})) return Obstacle::kBanned;
  const Count blocks_per_sm = resident(threads, shared);
  plan = {.grid = covering_grid(problem.elements, block, cluster_),
          .block = block,
          .dynamic_shared = shared,
          .blocks_per_sm = exact_residency_ ? blocks_per_sm : 0,
          .basis = option.basis};
  if (kernel_.grid_counts_clusters) plan.grid = covering_grid(plan.grid, step_, {});
  return fit_grid(problem, blocks_per_sm, plan);
}

Obstacle Planner::fit_grid(const Problem& problem, Count blocks_per_sm, Plan& plan) const {
  Dim3& grid = plan.grid;
  Count room = (rank_of(problem.elements) == 1 ? 1 : kWavesOfRows) * blocks_per_sm *
               gpu_.multiprocessors.value_or(kTypicalMultiprocessors);
  if (problem.cooperative) {
    if (kernel_.device_runtime) return Obstacle::kDeviceRuntime;
    if (!exact_residency_ || !gpu_.multiprocessors || gpu_.cooperative_launch != true) {
      return Obstacle::kResidencyUnknown;
    }
    room = kernel_.cluster
               ? sure_clustered_blocks(blocks_per_sm, *gpu_.multiprocessors, volume(cluster_))
               : blocks_per_sm * *gpu_.multiprocessors;
  }
  if (kernel_.grid_counts_clusters) room /= volume(step_);
  if (problem.grid_stride) {
    for (int axis = 0; axis < 3; ++axis) grid[axis] = std::min(grid[axis], max_grid_[axis]);
    grid = shrunk(grid, room, unit_);
  }
  if (problem.cooperative && volume(grid) > room) return Obstacle::kNotResident;
  return fits_within(grid, max_grid_) ? Obstacle::kNone : Obstacle::kTooLarge;
}

}  // namespace gpuprobe
