#include "core/search/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace gpuprobe {
namespace {

constexpr std::size_t kTried = SIZE_MAX;

// The first trials are each the most promising of a few random candidates.
constexpr std::size_t kOpeningTrials = 3;
constexpr int kOpeningDraws = 16;
// A candidate is worth its expected speed plus this many standard deviations.
constexpr double kOptimism = 3.5;
// A step looks at these and never at the whole space, so its cost does not grow with the space.
constexpr int kRandomDraws = 100;
constexpr std::size_t kLeaders = 2;
constexpr int kClimbs = 2;
constexpr std::size_t kProspects = 20;
constexpr std::size_t kNeighboursPerAxis = 32;

// A prior's speeds count as this many standard deviations, and replace most of the rules of thumb.
constexpr double kHintScale = 4;
constexpr double kHintedPromise = 0.3;
// Candidates that were equally fast elsewhere are taken to be alike here too.
constexpr double kHintWeight = 2;
// The prior keeps the search among good candidates, so it can afford to be bolder.
constexpr double kHintedOptimism = 4.5;
constexpr std::size_t kHintsConsidered = 60;

std::vector<double> weights_of(const Features& features, const Prior& prior) {
  std::vector<double> weights = features.weights();
  if (!prior.empty()) weights.push_back(kHintWeight);
  return weights;
}

void standardize(std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double variance = 0;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  for (double& value : values) value = (value - mean) / std::max(std::sqrt(variance), 1e-9);
}

}  // namespace

Search::Search(const SearchSpace& space, std::span<const Dim3> blocks, std::uint64_t seed,
               std::vector<Hint> hints)
    : space_(space),
      features_(space, blocks),
      prior_(std::move(hints)),
      surrogate_(weights_of(features_, prior_)),
      random_(seed),
      untried_(space.size()),
      considered_at_(space.size()) {
  std::iota(untried_.begin(), untried_.end(), 0);
}

void Search::report(std::size_t candidate, std::optional<double> time_ms) {
  if (std::exchange(considered_at_[candidate], kTried) == kTried) return;
  untried_.erase(std::ranges::lower_bound(untried_, candidate));
  std::erase_if(prospects_, [&](const Prospect& p) { return p.candidate == candidate; });
  const Trial trial{candidate, time_ms.value_or(INFINITY)};
  trials_.insert(std::ranges::upper_bound(trials_, trial.time_ms, {}, &Trial::time_ms), trial);
}

std::optional<std::size_t> Search::next() {
  if (untried_.empty()) return std::nullopt;
  if (trials_.size() < (prior_.empty() ? kOpeningTrials : 1) || std::isinf(trials_[0].time_ms))
    return opening_move();
  if (trials_.size() <= Surrogate::kMostPoints || prospects_.empty()) {
    learn();
    find_prospects();
  }
  return prospects_.empty() ? draw() : prospects_[0].candidate;
}

Surrogate::Point Search::point_of(std::size_t candidate) const {
  Surrogate::Point point{features_.of(candidate), features_.promise(candidate)};
  if (prior_.empty()) return point;
  const double speed = prior_.speed(features_, candidate);
  point.features.push_back(static_cast<float>(speed));
  point.guess *= kHintedPromise;
  point.hint = kHintScale * (speed - 1);
  return point;
}

std::size_t Search::opening_move() {
  for (const Hint& hint : prior_.hints()) {
    if (trials_.size() < kOpeningTrials && considered_at_[hint.candidate] != kTried)
      return hint.candidate;
  }
  std::size_t best = draw();
  // When trial after trial fails, the rules of thumb are what is wrong.
  for (int i = 1; i < kOpeningDraws && trials_.size() < kOpeningTrials; ++i) {
    const std::size_t other = draw();
    if (features_.promise(other) > features_.promise(best)) best = other;
  }
  return best;
}

// The score is speed and not time, so that the model spends itself on telling the fast candidates
// apart. A failure scores as the slowest success does.
void Search::learn() {
  const auto failures = std::ranges::find(trials_, double{INFINITY}, &Trial::time_ms);
  const double slowest = std::prev(failures)->time_ms;
  std::vector<Surrogate::Point> points;
  std::vector<double> scores;
  for (const std::size_t place : Surrogate::sample_of(trials_.size())) {
    const Trial& trial = trials_[place];
    points.push_back(point_of(trial.candidate));
    scores.push_back(trials_[0].time_ms / std::min(trial.time_ms, slowest));
  }
  standardize(scores);
  surrogate_.fit(std::move(points), scores);
}

void Search::find_prospects() {
  for (const Prospect& earlier : std::exchange(prospects_, {})) consider(earlier.candidate);
  for (int i = 0; i < kRandomDraws; ++i) consider(draw());
  for (std::size_t i = 0; i < kHintsConsidered && i < prior_.hints().size(); ++i)
    consider(prior_.hints()[i].candidate);
  for (std::size_t i = 0; i < std::min(kLeaders, trials_.size()); ++i)
    consider_neighbours(trials_[i].candidate);
  keep_best_prospects();
  for (int climb = 0; climb < kClimbs && !prospects_.empty(); ++climb) {
    consider_neighbours(prospects_[0].candidate);
    keep_best_prospects();
  }
}

void Search::keep_best_prospects() {
  std::ranges::stable_sort(prospects_, std::greater{}, &Prospect::worth);
  prospects_.resize(std::min(prospects_.size(), kProspects));
}

void Search::consider(std::size_t candidate) {
  if (considered_at_[candidate] >= trials_.size()) return;
  considered_at_[candidate] = trials_.size();
  const auto [mean, deviation] = surrogate_.predict(point_of(candidate));
  prospects_.push_back(
      {mean + (prior_.empty() ? kOptimism : kHintedOptimism) * deviation, candidate});
}

void Search::consider_neighbours(std::size_t candidate) {
  const SearchSpace::Levels home = space_.levels(candidate);
  std::vector<std::uint32_t> levels(home.begin(), home.end());
  for (std::size_t axis = 0; axis < levels.size(); ++axis) {
    const std::size_t count = space_.axes()[axis].levels.size();
    for (std::size_t i = 0; i < std::min(count, kNeighboursPerAxis); ++i) {
      levels[axis] = count <= kNeighboursPerAxis ? i : random_() % count;
      if (const auto neighbour = space_.find(levels)) consider(*neighbour);
    }
    levels[axis] = home[axis];
  }
}

}  // namespace gpuprobe
