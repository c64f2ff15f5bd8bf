#include "core/search/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpuprobe {
namespace {

// Variances, relative to the kernel's: of the unknown mean, of the factors that guesses and hints
// are off by, and of what no feature explains.
constexpr double kMeanVariance = 1;
constexpr double kTrustVariance = 0.5;
constexpr double kHintVariance = 0.1;
constexpr double kNoise = 0.03;
// A variance of 1 counts as much as this many scores.
constexpr double kVariancePrior = 2;
// Scales the weights, so that a space of many parameters is not taken to be far rougher.
constexpr double kTypicalTotalWeight = 5;
constexpr int kStepsPerFit = 2;
constexpr double kStepSize = 0.3;
constexpr double kSteepestGradient = 1.5;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

float unlikeness(float a, float b) { return std::min((a - b) * (a - b), 1.0f); }

}  // namespace

std::vector<std::size_t> Surrogate::sample_of(std::size_t scores) {
  const std::size_t count = std::min(scores, kMostPoints);
  const std::size_t half = count / 2;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < count; ++i)
    places.push_back(i < half ? i : half + (i - half) * (scores - half) / (count - half));
  return places;
}

Surrogate::Surrogate(const std::vector<double>& expected_weights) {
  const double total = std::reduce(expected_weights.begin(), expected_weights.end());
  for (const double weight : expected_weights)
    expected_weights_.push_back(weight * std::sqrt(kTypicalTotalWeight / total));
  weights_ = expected_weights_;
}

void Surrogate::fit(std::vector<Point> points, std::span<const double> scores) {
  points_ = std::move(points);
  solve(scores);
  for (int step = 0; step < kStepsPerFit; ++step) {
    adjust_weights();
    solve(scores);
  }
}

Surrogate::Prediction Surrogate::predict(const Point& point) const {
  std::vector<double> column(points_.size());
  for (std::size_t i = 0; i < column.size(); ++i) column[i] = covariance(points_[i], point);
  whiten(column);
  const double unexplained = std::max(covariance(point, point) - dot(column, column), 0.0);
  return {point.guess + point.hint + dot(column, whitened_scores_),
          std::sqrt(variance_ * unexplained)};
}

double Surrogate::distance(const Point& a, const Point& b) const {
  double sum = 0;
  for (std::size_t f = 0; f < weights_.size(); ++f)
    sum += weights_[f] * unlikeness(a.features[f], b.features[f]);
  return std::sqrt(3 * sum);
}

double Surrogate::covariance(const Point& a, const Point& b) const {
  const double apart = distance(a, b);
  return kMeanVariance + kTrustVariance * a.guess * b.guess + kHintVariance * a.hint * b.hint +
         (1 + apart) * std::exp(-apart);
}

void Surrogate::whiten(std::span<double> column, std::size_t first) const {
  for (std::size_t i = first; i < column.size(); ++i) {
    const double known =
        dot(column.subspan(first, i - first), std::span(factor_[i]).subspan(first));
    column[i] = (column[i] - known) / factor_[i][i];
  }
}

void Surrogate::solve(std::span<const double> scores) {
  factor_.clear();
  for (const Point& point : points_) {
    std::vector<double> row(factor_.size());
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = covariance(points_[j], point);
    whiten(row);
    row.push_back(std::sqrt(std::max(covariance(point, point) - dot(row, row), 0.0) + kNoise));
    factor_.push_back(std::move(row));
  }
  whitened_scores_.assign(scores.begin(), scores.end());
  for (std::size_t i = 0; i < scores.size(); ++i)
    whitened_scores_[i] -= points_[i].guess + points_[i].hint;
  whiten(whitened_scores_);
  variance_ = (dot(whitened_scores_, whitened_scores_) + kVariancePrior) /
              (static_cast<double>(scores.size()) + kVariancePrior);
}

// One step up the marginal likelihood, with a log-normal prior around each expected weight.
void Surrogate::adjust_weights() {
  const std::size_t count = points_.size();
  // The columns of the factor's inverse give both the covariance's inverse and its solution.
  Matrix columns(count, std::vector<double>(count));
  std::vector<double> solution(count);
  std::vector<double> gradients(weights_.size());
  for (std::size_t i = 0; i < count; ++i) {
    columns[i][i] = 1;
    whiten(columns[i], i);
    solution[i] = dot(columns[i], whitened_scores_);
    for (std::size_t j = 0; j < i; ++j) {
      const double inverse =
          dot(std::span(columns[i]).subspan(i), std::span(columns[j]).subspan(i));
      const double slope = -1.5 * std::exp(-distance(points_[i], points_[j]));
      const double pull = slope * (solution[i] * solution[j] / variance_ - inverse);
      for (std::size_t f = 0; f < gradients.size(); ++f)
        gradients[f] += pull * unlikeness(points_[i].features[f], points_[j].features[f]);
    }
  }
  for (std::size_t f = 0; f < weights_.size(); ++f) {
    const double gradient =
        gradients[f] * weights_[f] - std::log(weights_[f] / expected_weights_[f]);
    weights_[f] *=
        std::exp(kStepSize * std::clamp(gradient, -kSteepestGradient, kSteepestGradient));
  }
}

}  // namespace gpuprobe
