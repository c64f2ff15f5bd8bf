// What a planner works out in advance.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/numbers.hpp"
#include "core/suggest/model.hpp"
#include "core/suggest/planner.hpp"
#include "core/suggest/sectors.hpp"

namespace gpuprobe {

void Planner::learn(std::span<const Choice> choices, std::size_t first, std::size_t last) {
  for (auto size_class = Count(first / 4); size_class <= Count(last / 4); ++size_class) {
    SizeClass& known = classes_[size_class];
    for (const auto& [choice, basis] : rank_choices(choices, gpu_, size_class)) {
      const Dim3 block = block_of(choice->values);
      if (std::min({block.x, block.y, block.z}) < 1) continue;
      const auto shared = choice->values.find("dynamic_shared");
      known.options.push_back(
          {block, shared == choice->values.end() ? 0 : shared->second, basis, choice->dimensions});
    }
    known.bans = Bans::of_kernel(bans_for(choices, gpu_, size_class));
  }
}

const Planner::Option* Planner::SizeClass::first_option(int rank) const {
  const auto found =
      std::ranges::find_if(options, [&](const Option& one) { return one.serves(rank); });
  return found == options.end() ? nullptr : &*found;
}

void Planner::choose_shapes() {
  for (const int rank : {2, 3}) {
    for (int step = 0; step < Shortcuts::kSteps; ++step) {
      const Dim3 sides = best_shape(kernel_, kWarpSize << step, rank);
      shortcuts_.shapes[rank - 2][step] = {sides, may_use_axis(kernel_, 1),
                                           may_use_axis(kernel_, 2)};
      memory_times_[rank - 2][step] = memory_time(kernel_, sides);
    }
  }
}

void Planner::tabulate(std::size_t first, std::size_t last) {
  if (kernel_.cluster || kernel_.required_block) return;
  Shortcuts& table = shortcuts_;
  table.max_grid = max_grid_;
  table.multiprocessors = gpu_.multiprocessors.value_or(kTypicalMultiprocessors);
  table.exact_residency = exact_residency_;
  for (std::size_t i = 0; i < kBlockSizes.size(); ++i) {
    const Threads threads = kBlockSizes[i];
    if (threads > std::min(block_limit_, max_block_.x)) continue;
    const Count blocks = resident(threads, 0);
    Bytes free_shared = 0;
    for (Bytes step = 256 * kKiB; step > 0; step /= 2) {
      if (free_shared + step <= shared_limit_ && resident(threads, free_shared + step) == blocks)
        free_shared += step;
    }
    table.blocks[i] = {blocks, free_shared};
  }
  for (int kind = 0; kind < Shortcuts::kKinds; ++kind) {
    for (std::size_t bucket = first; bucket <= last; ++bucket) tabulate_bucket(Kind(kind), bucket);
  }
}

// With a stored choice the table holds that or nothing, and the planner tries the others.
double Planner::table_cost(Kind kind, std::size_t bucket, Threads threads,
                           Bytes dynamic_shared) const {
  const SizeClass& known = classes_[bucket / 4];
  bool usable = threads >= kWarpSize && threads <= max_block_.x;
  if (kind >= Kind::kPlane) {
    // Stored choices name exact shapes, and the table holds only numbers of threads.
    usable &= known.options.empty() && known.bans.searches() == 0 && is_power_of_two(threads) &&
              max_block_ == Dim3{kMaxThreadsPerBlock, kMaxThreadsPerBlock, kMostThreadsInZ};
  } else {
    const Option* stored = known.first_option(1);
    usable &= stored != nullptr ? stored->block.x == threads && stored->dynamic_shared == 0
                                : kind == Kind::kLineOfAnyBlock || is_power_of_two(threads);
    usable &= !known.bans.covers(std::array<Count, 3>{threads, 1, 1});
  }
  return usable ? cost(kind, threads, dynamic_shared, smallest_in(bucket)) : HUGE_VAL;
}

Shortcuts::Pick Planner::pick(const Problem& problem, std::size_t bucket, int least,
                              int greatest) const {
  Shortcuts::Pick best;
  double lowest = HUGE_VAL;
  for (unsigned i = 0; i < kBlockSizes.size(); ++i) {
    const Threads threads = kBlockSizes[i];
    if (threads % (kWarpSize << least) != 0 || threads > kWarpSize << greatest) continue;
    const Bytes shared = shared_for(problem, threads);
    const double time = table_cost(Shortcuts::kind_of(problem), bucket, threads, shared);
    if (time >= lowest) continue;
    const Count blocks = resident(threads, shared);
    if (blocks >> Shortcuts::kResidencyBits != 0) return {};
    lowest = time;
    best = {i + 1, static_cast<unsigned>(blocks)};
  }
  return best;
}

void Planner::tabulate_bucket(Kind kind, std::size_t bucket) {
  const Option* stored = kind < Kind::kPlane ? classes_[bucket / 4].first_option(1) : nullptr;
  std::array<double, kBlockSizes.size()> costs;
  for (std::size_t i = 0; i < costs.size(); ++i)
    costs[i] = table_cost(kind, bucket, kBlockSizes[i], 0);
  const auto basis = static_cast<std::uint8_t>(stored != nullptr ? stored->basis : Basis::kModel);
  std::array<std::uint8_t, kBlockSizes.size()> order;
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](int a, int b) { return std::pair(costs[a], a) > std::pair(costs[b], b); });
  // From the worst to the best, each takes every range of constraints that admits it.
  for (const std::uint8_t index : order) {
    if (costs[index] == HUGE_VAL) continue;
    const auto threads = static_cast<std::uint64_t>(kBlockSizes[index]);
    const int largest_multiple = std::countr_zero(threads) - Shortcuts::kFirstStep;
    const int least_maximum = static_cast<int>(std::bit_width(threads - 1)) - Shortcuts::kFirstStep;
    for (int least = 0; least <= largest_multiple; ++least) {
      for (int greatest = least_maximum; greatest < Shortcuts::kSteps; ++greatest)
        shortcuts_.answers[kind][least][greatest][bucket] = {static_cast<std::uint8_t>(index + 1),
                                                             basis};
    }
  }
}

}  // namespace gpuprobe
