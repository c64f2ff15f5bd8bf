#pragma once

#include "cli/session.hpp"

namespace gpuprobe {

struct TuneOptions {
  std::string path;
  // As --gpu takes it; empty for this machine's first.
  std::string gpu;
  std::size_t budget = 0;
  std::uint64_t seed = 0;
  // Forgets an interrupted run.
  bool restart = false;
};

// Both print their report, and return whether any candidate worked.

// Measures a spec's candidates and stores the results.
Result<bool> tune_spec(Session& session, const TuneOptions& options);
// Searches another tuner's file, seeing only the times that it asks for.
Result<bool> replay_search(Session& session, const TuneOptions& options);

}  // namespace gpuprobe
