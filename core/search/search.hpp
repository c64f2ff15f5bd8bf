#pragma once

#include <random>

#include "core/search/prior.hpp"

namespace gpuprobe {

// Chooses which candidate to measure next, from the times so far. The same seed and times give the
// same choices. Not thread-safe.
class Search {
 public:
  // `blocks` is as for Features. `space` is not empty, and must outlive this.
  Search(const SearchSpace& space, std::span<const Dim3> blocks, std::uint64_t seed,
         std::vector<Hint> hints);

  // Absent once every candidate has been reported.
  std::optional<std::size_t> next();
  // Without a time, the candidate failed. Any candidate may be reported, once.
  void report(std::size_t candidate, std::optional<double> time_ms);

 private:
  struct Trial {
    std::size_t candidate;
    // Infinite for a failure.
    double time_ms;
  };
  struct Prospect {
    double worth;
    std::size_t candidate;
  };

  std::size_t draw() { return untried_[random_() % untried_.size()]; }
  Surrogate::Point point_of(std::size_t candidate) const;
  std::size_t opening_move();
  void learn();
  void find_prospects();
  void keep_best_prospects();
  void consider(std::size_t candidate);
  void consider_neighbours(std::size_t candidate);

  const SearchSpace& space_;
  Features features_;
  Prior prior_;
  Surrogate surrogate_;
  std::mt19937_64 random_;
  // Fastest first.
  std::vector<Trial> trials_;
  std::vector<std::size_t> untried_;
  // For each candidate, how many trials there were when it was last considered.
  std::vector<std::size_t> considered_at_;
  // Worthiest first.
  std::vector<Prospect> prospects_;
};

}  // namespace gpuprobe
