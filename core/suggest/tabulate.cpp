// What a planner works out in advance.
#include <cmath>
#include <numeric>

#include "core/base/numbers.hpp"
#include "core/suggest/choices.hpp"
#include "core/suggest/planner.hpp"

namespace gpuprobe {

void Planner::learn(std::span<const Choice> choices, std::size_t first, std::size_t last) {
  const auto shared_of = [](const Choice& choice) -> std::optional<Bytes> {
    const auto found = choice.values.find("dynamic_shared");
    return found == choice.values.end() ? std::nullopt : std::optional(found->second);
  };
  for (auto size_class = Count(first / 4); size_class <= Count(last / 4); ++size_class) {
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

void Planner::tabulate(std::size_t first, std::size_t last) {
  if (kernel_.cluster || kernel_.required_block) return;
  Shortcuts& table = shortcuts_;
  table.max_grid = max_grid_;
  table.stride_factor = stride_blocks(1);
  table.exact_residency = exact_residency_;
  table.may_reshape = max_block_ == Dim3{1024, 1024, 64} &&
                      std::all_of(classes_.begin(), classes_.end(), [](const SizeClass& known) {
                        return known.options.empty() && known.bans.empty();
                      });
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
  for (std::size_t bucket = first; bucket <= last; ++bucket) tabulate_bucket(bucket);
}

// With a stored choice the table holds that or nothing, and the planner tries the others.
double Planner::table_cost(std::size_t bucket, Threads threads, Bytes dynamic_shared) const {
  const auto& [options, bans] = classes_[bucket / 4];
  const Dim3 block{threads};
  const bool usable =
      threads >= kWarpSize && threads <= max_block_.x &&
      (options.empty() || (options[0].block == block && options[0].dynamic_shared == 0)) &&
      std::none_of(bans.begin(), bans.end(), [&](const Ban& ban) { return ban.block == block; });
  return usable ? cost(threads, dynamic_shared, smallest_in(bucket)) : HUGE_VAL;
}

Shortcuts::Pick Planner::pick(const Problem& problem, std::size_t bucket, int least,
                              int greatest) const {
  const bool any_size = problem.any_block_size || !classes_[bucket / 4].options.empty();
  Shortcuts::Pick best;
  double lowest = HUGE_VAL;
  for (unsigned i = 0; i < kBlockSizes.size(); ++i) {
    const Threads threads = kBlockSizes[i];
    if (threads % (kWarpSize << least) != 0 || threads > kWarpSize << greatest ||
        !(any_size || is_power_of_two(threads))) {
      continue;
    }
    const Bytes shared = shared_for(problem, threads);
    const double time = table_cost(bucket, threads, shared);
    if (time >= lowest) continue;
    const Count blocks = resident(threads, shared);
    if (blocks >> Shortcuts::kResidencyBits != 0) return {};
    lowest = time;
    best = {i + 1, static_cast<unsigned>(blocks)};
  }
  return best;
}

void Planner::tabulate_bucket(std::size_t bucket) {
  const SizeClass& known = classes_[bucket / 4];
  const bool stored = !known.options.empty();
  std::array<double, kBlockSizes.size()> costs;
  for (std::size_t i = 0; i < costs.size(); ++i) costs[i] = table_cost(bucket, kBlockSizes[i], 0);
  const auto basis = static_cast<std::uint8_t>(stored ? known.options[0].basis : Basis::kModel);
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
    for (int any_size = stored || std::has_single_bit(threads) ? 0 : 1; any_size < 2; ++any_size) {
      for (int least = 0; least <= largest_multiple; ++least) {
        for (int greatest = least_maximum; greatest < Shortcuts::kSteps; ++greatest) {
          shortcuts_.answers[any_size][least][greatest][bucket] = {
              static_cast<std::uint8_t>(index + 1), basis};
        }
      }
    }
  }
}

}  // namespace gpuprobe
