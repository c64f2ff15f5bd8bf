#pragma once

#include <span>
#include <vector>

// Decides which candidates must be timed again before one is called the fastest.
namespace gpuprobe {

// A candidate's times so far. One that failed has none.
using Times = std::vector<double>;

// `times` is not empty.
double median(Times times);

struct Standing {
  // Indices of the candidates to time once more. Empty when the race is over.
  std::vector<std::size_t> to_repeat;
  // Whether noise can no longer hide a rival that is more than 0.5% faster than the leader.
  bool settled = true;
};

Standing standing_of(std::span<const Times> candidates);

}  // namespace gpuprobe
