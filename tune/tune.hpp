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
  // Candidates for a spec or a replay, and runs for a program.
  std::size_t budget = 0;
  std::uint64_t seed = 0;
  // Forgets an interrupted run.
  bool restart = false;
  // For a program without a spec. A job has its own.
  std::string check;
  std::optional<double> timeout_seconds;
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
  // Where the results went; empty if nothing was stored.
  std::string store;
  bool is_replay = false;
  // For one of a program's kernels: which, and its time with the block that it had before.
  std::string name;
  std::optional<double> untuned_ms;
};

struct ProgramResult {
  std::vector<TuneResult> kernels;
  // Why each of the others was left as it is.
  std::map<std::string, std::string> skipped;
  // With those that looked for the cause of a failure.
  Count runs = 0;
  std::string store;
};

// Measures a spec's candidates and stores the results.
Result<TuneResult> tune_spec(Api& api, const TuneJob& job, const TuneOptions& options);
// What tune_spec would choose from on `gpu`, with nothing tried. It needs no GPU.
Result<TuneResult> list_candidates(Api& api, const TuneJob& job, const Profile& gpu);
// Runs a program again and again, finds the best block for each launch that it gets from
// `configure`, and stores the results.
Result<ProgramResult> tune_program(Api& api, const std::vector<std::string>& command,
                                   const TuneOptions& options);
// Searches another tuner's file, seeing only the times that it asks for, and all of those in the
// file `prior` if that is not empty.
Result<TuneResult> replay_search(const std::string& path, const std::string& prior,
                                 const TuneOptions& options);

}  // namespace gpuprobe
