#pragma once

#include "core/search/race.hpp"
#include "core/search/search.hpp"

namespace gpuprobe {

// All that has been learned of one candidate.
struct Tried {
  std::size_t candidate;
  // Empty once it has failed, even if it ran well before.
  Times times;
  std::string failure;
  // It gave no time, but may not be to blame.
  bool inconclusive = false;
};

// Null when all have failed.
const Tried* fastest(std::span<const Tried> tried);

// Spends a budget of trials on a space, then repeats the leaders until the winner is sure.
// The caller measures what next() asks for and reports it. Not thread-safe.
class Tuner {
 public:
  // As for Search.
  Tuner(const SearchSpace& space, std::span<const Dim3> blocks, std::size_t budget,
        std::uint64_t seed, std::vector<Hint> hints = {});

  // A new candidate. Absent when the budget is spent.
  std::optional<std::size_t> next_trial();
  // A candidate to time again. Absent when the race is over.
  std::optional<std::size_t> next_repeat();
  // Without a time it has failed, for good.
  void report(std::size_t candidate, std::optional<double> time_ms, std::string failure,
              bool inconclusive = false);

  std::size_t budget() const { return budget_; }
  bool has_tried(std::size_t candidate) const { return places_.contains(candidate); }
  // In the order of their first trials.
  const std::vector<Tried>& tried() const { return tried_; }
  const Tried* best() const { return fastest(tried_); }
  // After the last repeat: whether the winner is beyond the noise.
  bool settled() const { return standing_.settled; }

 private:
  Search search_;
  std::size_t budget_;
  bool exhaustive_;
  std::size_t next_in_order_ = 0;
  std::vector<Tried> tried_;
  std::unordered_map<std::size_t, std::size_t> places_;
  Standing standing_;
};

}  // namespace gpuprobe
