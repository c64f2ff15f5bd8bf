#pragma once

#include <span>
#include <vector>

namespace gpuprobe {

// A Gaussian process over Features, with a Matérn 3/2 kernel that learns each feature's weight.
// Not thread-safe.
class Surrogate {
 public:
  struct Point {
    std::vector<float> features;
    // A guess at the score. The process learns how far such guesses can be trusted.
    double guess;
    // Another, from times taken elsewhere, which earns its own trust.
    double hint = 0;
  };
  struct Prediction {
    double mean;
    double deviation;
  };

  // Fitting costs the cube of the number of points, so more than this are sampled.
  static constexpr std::size_t kMostPoints = 160;
  // The places to fit, of so many scores in order from the best: the leaders, and a spread of the
  // rest.
  static std::vector<std::size_t> sample_of(std::size_t scores);

  explicit Surrogate(const std::vector<double>& expected_weights);

  // Scores have a variance of about 1. Each call moves the weights a little towards the likeliest.
  void fit(std::vector<Point> points, std::span<const double> scores);
  Prediction predict(const Point& point) const;

 private:
  using Matrix = std::vector<std::vector<double>>;

  double distance(const Point& a, const Point& b) const;
  double covariance(const Point& a, const Point& b) const;
  // Solves L x = column in place, for the rows of the Cholesky factor L that `column` has.
  void whiten(std::span<double> column, std::size_t first = 0) const;
  void solve(std::span<const double> scores);
  void adjust_weights();

  std::vector<double> expected_weights_;
  std::vector<double> weights_;
  std::vector<Point> points_;
  // Lower triangular.
  Matrix factor_;
  std::vector<double> whitened_scores_;
  double variance_ = 1;
};

}  // namespace gpuprobe
