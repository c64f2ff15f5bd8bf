#include "core/suggest/planner.hpp"

#include <cmath>
#include <numeric>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/rules/check.hpp"
#include "core/rules/rules.hpp"
#include "core/suggest/choices.hpp"
#include "core/suggest/coverage.hpp"
#include "core/suggest/model.hpp"

namespace gpuprobe {
namespace {

// A grid-stride launch fills the GPU this many times, so that uneven blocks even out.
constexpr Count kStrideWaves = 4;
constexpr Count kTypicalMultiprocessors = 64;

bool is_power_of_two(Count value) { return (value & (value - 1)) == 0; }

bool is_multiple(Count value, Count of) {
  return of == 0 || (is_power_of_two(of) ? value & (of - 1) : value % of) == 0;
}

std::size_t bucket_of(Count elements, int largest_class) {
  const Count size_class = size_class_of(elements);
  if (size_class > largest_class) return 4 * largest_class + 3;
  return 4 * size_class + ((elements << 3 >> size_class) & 3);
}

// The largest size in a bucket, and the smallest.
Count last_of(std::size_t bucket) {
  return std::max<Count>(1, ((Count(5 + bucket % 4) << (bucket / 4)) - 1) >> 3);
}
Count first_of(std::size_t bucket) {
  return std::max<Count>(1, (Count(4 + bucket % 4) << (bucket / 4)) >> 3);
}

Bytes shared_for(const Problem& problem, Threads threads) {
  return saturating_add(problem.shared_per_block,
                        saturating_multiply(problem.shared_per_thread, threads));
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
      max_grid_(gpu.max_grid.value_or(Dim3{})),
      cluster_(kernel.cluster.value_or(Dim3{})) {
  if (kernel.required_block) block_limit_ = volume(*kernel.required_block);
  for (Count warps = 1; warps < std::ssize(resident_); ++warps) {
    resident_[warps] = resident(warps * kWarpSize, 0);
  }
}

Result<Planner> Planner::make(const Profile& gpu, const Kernel& kernel,
                              std::span<const Choice> choices) {
  const Launch smallest{.grid = kernel.cluster.value_or(Dim3{}),
                        .block = kernel.required_block.value_or(Dim3{})};
  for (const Finding& finding : check_launch(gpu, kernel, smallest, {.describe = false}).findings) {
    if (finding.severity == Severity::kError) return invalid(finding.message, ": ", finding.fix);
  }
  Planner planner(gpu, kernel);
  if (planner.block_limit_ == 0 || !gpu.max_block || !gpu.max_grid) {
    return invalid("the limits of this GPU's architecture are unknown");
  }
  if (!choices.empty()) planner.learn(choices);
  planner.tabulate();
  return planner;
}

void Planner::learn(std::span<const Choice> choices) {
  const auto shared_of = [](const Choice& choice) -> std::optional<Bytes> {
    const auto found = choice.values.find("dynamic_shared");
    return found == choice.values.end() ? std::nullopt : std::optional(found->second);
  };
  for (Count size_class = 1; size_class <= kLargestClass; ++size_class) {
    SizeClass& known = classes_[size_class];
    for (const auto& [choice, basis] : rank_choices(choices, gpu_, size_class)) {
      const Dim3 block = block_of(choice->values);
      if (std::min({block.x, block.y, block.z}) < 1) continue;
      known.options.push_back({block, shared_of(*choice).value_or(0), basis});
    }
    for (const Choice* ban : bans_for(choices, gpu_, size_class)) {
      known.bans.push_back({block_of(ban->values), shared_of(*ban)});
    }
  }
}

void Planner::tabulate() {
  for (std::size_t bucket = 4; bucket < kBuckets; ++bucket) {
    std::array<double, kBlocks.size()> costs;
    for (std::size_t i = 0; i < kBlocks.size(); ++i)
      costs[i] = cost(kBlocks[i], 0, first_of(bucket));
    Ranking& ranking = rankings_[bucket];
    std::iota(ranking.begin(), ranking.end(), 0);
    std::sort(ranking.begin(), ranking.end(), [&](std::uint8_t a, std::uint8_t b) {
      return std::pair(costs[a], a) < std::pair(costs[b], b);
    });
  }
  for (std::size_t bucket = 4; bucket < kBuckets && cluster_ == Dim3{}; ++bucket) {
    const Count elements = first_of(bucket);
    Plan plan;
    if (search({.elements = {elements}}, plan) != Obstacle::kNone) continue;
    if (plan.dynamic_shared > 0 || plan.block != Dim3{plan.block.x}) continue;
    if (!is_power_of_two(plan.block.x)) continue;
    shortcuts_[bucket] = {std::min(last_of(bucket), max_grid_.x * plan.block.x),
                          static_cast<std::uint8_t>(size_class_of(plan.block.x) - 1),
                          static_cast<std::uint8_t>(plan.blocks_per_sm), plan.basis};
  }
}

// A lower bound where the kernel's registers are unknown, and a guess where the architecture is.
Count Planner::resident(Threads threads, Bytes dynamic_shared) const {
  const Count tabulated = resident_[(threads + kWarpSize - 1) / kWarpSize];
  if (dynamic_shared == 0 && tabulated > 0) return tabulated;
  if (!sm_) return std::max<Count>(1, gpu_.max_threads_per_multiprocessor.value_or(0) / threads);
  const Bytes shared = kernel_.static_shared.value_or(0) + dynamic_shared;
  const Registers registers = kernel_.registers.value_or(sm_->limits.max_registers_per_thread);
  return std::max<Count>(
      1, sm_->blocks(threads, registers, shared, kernel_.barriers.value_or(1)).least());
}

double Planner::cost(Threads threads, Bytes dynamic_shared, Count elements) const {
  constexpr double kLastResort = 1e300;
  if (threads > block_limit_ || dynamic_shared > shared_limit_) return HUGE_VAL;
  if (threads < kWarpSize) return kLastResort / static_cast<double>(threads);
  return estimate_time(gpu_, kernel_, {threads, resident(threads, dynamic_shared), elements});
}

Obstacle Planner::plan(const Problem& problem, Plan& plan) const {
  const Count elements = problem.elements.x;
  const Shortcut& shortcut = shortcuts_[bucket_of(std::max<Count>(elements, 0), kLargestClass)];
  const Threads block = Threads{1} << shortcut.shift;
  const bool plain = ((problem.elements.y ^ 1) | (problem.elements.z ^ 1) | problem.multiple_of |
                      problem.max_block | problem.shared_per_thread | problem.shared_per_block |
                      problem.grid_stride | problem.cooperative | problem.any_block_size) == 0;
  if (!plain || elements < 1 || elements > shortcut.most_elements) return search(problem, plan);
  plan = {.grid = {(elements + block - 1) >> shortcut.shift},
          .block = {block},
          .blocks_per_sm = shortcut.blocks_per_sm,
          .basis = shortcut.basis};
  return Obstacle::kNone;
}

Obstacle Planner::search(const Problem& problem, Plan& plan) const {
  const Dim3& elements = problem.elements;
  if ((elements.x | elements.y | elements.z | problem.multiple_of | problem.max_block |
       problem.shared_per_thread | problem.shared_per_block) < 0) {
    return Obstacle::kNegative;
  }
  const Count total = volume(elements);
  if (total == 0) return Obstacle::kEmpty;
  const std::size_t bucket = bucket_of(total, kLargestClass);
  const SizeClass& known = classes_[bucket / 4];
  for (const Option& option : known.options) {
    if (try_option(problem, known, option, plan) == Obstacle::kNone) return Obstacle::kNone;
  }
  if (kernel_.required_block) {
    return try_option(problem, known, {*kernel_.required_block, 0, Basis::kModel}, plan);
  }
  if ((problem.shared_per_thread | problem.shared_per_block) == 0) {
    for (const std::uint8_t index : rankings_[bucket]) {
      const Threads threads = kBlocks[index];
      if (!problem.any_block_size && !is_power_of_two(threads)) continue;
      const Option option{shape_block(threads, elements, max_grid_), 0, Basis::kModel};
      if (try_option(problem, known, option, plan) == Obstacle::kNone) return Obstacle::kNone;
    }
  }
  return search_unranked(problem, known, plan);
}

// For what the rankings do not cover: dynamic shared memory, and multiples such as 96.
Obstacle Planner::search_unranked(const Problem& problem, const SizeClass& known,
                                  Plan& plan) const {
  const Count elements = first_of(bucket_of(volume(problem.elements), kLargestClass));
  Obstacle furthest = Obstacle::kNoBlock;
  double best = HUGE_VAL;
  const auto consider = [&](Threads threads) {
    Plan candidate;
    const Option option{shape_block(threads, problem.elements, max_grid_), 0, Basis::kModel};
    const Obstacle obstacle = try_option(problem, known, option, candidate);
    furthest = std::max(furthest, obstacle);
    if (obstacle != Obstacle::kNone) return;
    const double time = cost(threads, candidate.dynamic_shared, elements);
    if (time >= best) return;
    best = time;
    plan = candidate;
  };
  const bool odd_multiple = !is_power_of_two(problem.multiple_of);
  for (const Threads threads : kBlocks) {
    if (threads < kWarpSize && best < HUGE_VAL) break;
    if (problem.any_block_size || is_power_of_two(threads)) consider(threads);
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
  if (threads > block_limit_ || block.x > max_block_.x || block.y > max_block_.y ||
      block.z > max_block_.z || (problem.max_block > 0 && threads > problem.max_block) ||
      !is_multiple(threads, problem.multiple_of) ||
      block != kernel_.required_block.value_or(block)) {
    return Obstacle::kNoBlock;
  }
  const Bytes shared = std::max(option.dynamic_shared, shared_for(problem, threads));
  if (shared > shared_limit_) return Obstacle::kSharedMemory;
  for (const Ban& ban : known.bans) {
    if (ban.block == block && ban.dynamic_shared.value_or(shared) == shared)
      return Obstacle::kBanned;
  }
  const Count blocks_per_sm = resident(threads, shared);
  plan = {.grid = covering_grid(problem.elements, block, cluster_),
          .block = block,
          .dynamic_shared = shared,
          .blocks_per_sm = exact_residency_ ? blocks_per_sm : 0,
          .basis = option.basis};
  return fit_grid(problem, blocks_per_sm, plan);
}

Obstacle Planner::fit_grid(const Problem& problem, Count blocks_per_sm, Plan& plan) const {
  Dim3& grid = plan.grid;
  Count room =
      kStrideWaves * blocks_per_sm * gpu_.multiprocessors.value_or(kTypicalMultiprocessors);
  if (problem.cooperative) {
    if (!exact_residency_ || !gpu_.multiprocessors || gpu_.cooperative_launch != true) {
      return Obstacle::kResidencyUnknown;
    }
    room = sure_cooperative_blocks(blocks_per_sm * *gpu_.multiprocessors, volume(cluster_));
  }
  if (problem.grid_stride && volume(grid) > room) {
    grid = shrunk(grid, std::min({room, max_grid_.x, max_grid_.y, max_grid_.z}), cluster_);
  }
  if (problem.cooperative && volume(grid) > room) return Obstacle::kNotResident;
  const bool fits = grid.x <= max_grid_.x && grid.y <= max_grid_.y && grid.z <= max_grid_.z;
  return fits ? Obstacle::kNone : Obstacle::kTooLarge;
}

}  // namespace gpuprobe
