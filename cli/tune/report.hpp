#pragma once

#include "core/search/tuner.hpp"

namespace gpuprobe {

// What a run or a replay found.
struct TuneReport {
  const SearchSpace& space;
  const Tuner& tuner;
  std::string gpu;
  // By finding code.
  std::map<std::string, std::int64_t> dropped;
  // The fastest time in a replayed file.
  std::optional<double> optimum_ms;
  // Where the results went; empty for a replay.
  std::string store;

  std::string json() const;
  std::string text() const;
};

// "TILE=16 UNROLL=4", without the parameters that have only one value.
std::string candidate_text(const SearchSpace& space, std::size_t candidate);
// "1.204 ms".
std::string time_text(double milliseconds);

}  // namespace gpuprobe
