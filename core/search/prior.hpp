#pragma once

#include "core/search/features.hpp"
#include "core/search/surrogate.hpp"

namespace gpuprobe {

// A candidate's speed elsewhere, over that of the fastest there. 0 if it failed.
struct Hint {
  std::size_t candidate;
  double speed;
};

// What is known of a space from another GPU, size or build, or from the model. Not thread-safe.
class Prior {
 public:
  explicit Prior(std::vector<Hint> hints);

  bool empty() const { return hints_.empty(); }
  // Fastest first.
  const std::vector<Hint>& hints() const { return hints_; }
  // Estimated from the hints for a candidate that has none.
  double speed(const Features& features, std::size_t candidate) const;

 private:
  std::vector<Hint> hints_;
  mutable std::unordered_map<std::size_t, double> speeds_;
  mutable std::optional<Surrogate> surrogate_;
};

}  // namespace gpuprobe
