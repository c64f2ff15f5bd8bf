#include "core/search/tuner.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprobe {

Tuner::Tuner(const SearchSpace& space, std::span<const Dim3> blocks, std::size_t budget,
             std::uint64_t seed, std::vector<Hint> hints)
    : search_(space, blocks, seed, std::move(hints)),
      budget_(std::min(budget, space.size())),
      exhaustive_(budget >= space.size()) {}

std::optional<std::size_t> Tuner::next_trial() {
  if (tried_.size() >= budget_) return std::nullopt;
  if (!exhaustive_) return search_.next();
  while (has_tried(next_in_order_)) ++next_in_order_;
  return next_in_order_;
}

// Each round runs every contender once, so that a drifting clock affects them all alike.
std::optional<std::size_t> Tuner::next_repeat() {
  if (standing_.to_repeat.empty()) {
    std::vector<Times> times;
    for (const Tried& one : tried_) times.push_back(one.times);
    standing_ = standing_of(times);
  }
  if (standing_.to_repeat.empty()) return std::nullopt;
  const std::size_t place = standing_.to_repeat.back();
  standing_.to_repeat.pop_back();
  return tried_[place].candidate;
}

void Tuner::report(std::size_t candidate, std::optional<double> time_ms, std::string failure,
                   bool inconclusive) {
  const auto [place, is_new] = places_.try_emplace(candidate, tried_.size());
  if (is_new) tried_.push_back({candidate});
  if (is_new && !exhaustive_) search_.report(candidate, time_ms);
  Tried& one = tried_[place->second];
  if (!time_ms) {
    one = {candidate, {}, std::move(failure), inconclusive};
  } else if (is_new || !one.times.empty()) {
    one.times.push_back(*time_ms);
  }
}

const Tried* fastest(std::span<const Tried> tried) {
  const auto best = std::ranges::min_element(
      tried, {}, [](const Tried& one) { return one.times.empty() ? HUGE_VAL : median(one.times); });
  return best == tried.end() || best->times.empty() ? nullptr : &*best;
}

}  // namespace gpuprobe
