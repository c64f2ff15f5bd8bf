#pragma once

#include <functional>

#include "core/search/tuner.hpp"
#include "service/api.hpp"
#include "tune/job.hpp"

namespace gpuprobe {

struct TuneOptions {
  // For a kernel: the index or UUID of one of this machine's GPUs; empty for the first.
  std::string device;
  // For a command: the GPU whose rules apply, and that the results are stored for.
  Profile gpu;
  std::size_t budget = 0;
  std::uint64_t seed = 0;
  // Forgets an interrupted run.
  bool restart = false;
  // Is given one line for each measurement.
  std::function<void(std::string_view)> progress;
};

// What a run or a replay found.
struct TuneResult {
  SearchSpace space;
  std::vector<Tried> tried;
  bool settled = true;
  std::string gpu;
  // By finding code.
  std::map<std::string, std::int64_t> dropped;
  // The fastest time in a replayed file.
  std::optional<double> optimum_ms;
  // Where the results went; empty for a replay.
  std::string store;
};

// Measures a spec's candidates and stores the results.
Result<TuneResult> tune_spec(Api& api, const TuneJob& job, const TuneOptions& options);
// Searches another tuner's file, seeing only the times that it asks for.
Result<TuneResult> replay_search(const std::string& path, const TuneOptions& options);

}  // namespace gpuprobe
