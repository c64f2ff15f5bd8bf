#include "core/search/prior.hpp"

#include <algorithm>

namespace gpuprobe {
namespace {

// Speeds lie between 0 and 1, and the surrogate expects a variance of about 1.
constexpr double kTypicalSpread = 0.2;

}  // namespace

Prior::Prior(std::vector<Hint> hints) : hints_(std::move(hints)) {
  std::ranges::stable_sort(hints_, std::greater{}, &Hint::speed);
  for (const auto& [candidate, speed] : hints_) speeds_[candidate] = speed;
}

double Prior::speed(const Features& features, std::size_t candidate) const {
  if (empty()) return 0;
  if (const auto known = speeds_.find(candidate); known != speeds_.end()) return known->second;
  const auto point_of = [&](std::size_t one) {
    return Surrogate::Point{features.of(one), features.promise(one)};
  };
  const double middle = hints_[hints_.size() / 2].speed;
  if (!surrogate_) {
    std::vector<Surrogate::Point> points;
    std::vector<double> scores;
    for (const std::size_t place : Surrogate::sample_of(hints_.size())) {
      points.push_back(point_of(hints_[place].candidate));
      scores.push_back((hints_[place].speed - middle) / kTypicalSpread);
    }
    surrogate_.emplace(features.weights()).fit(std::move(points), scores);
  }
  const double estimate = middle + kTypicalSpread * surrogate_->predict(point_of(candidate)).mean;
  return speeds_[candidate] = std::clamp(estimate, 0.0, 1.0);
}

}  // namespace gpuprobe
