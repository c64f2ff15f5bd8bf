#pragma once

#include <gpuprobe/result.hpp>

#include "run/report/tally.hpp"

namespace gpuprobe {

struct GuardedRun {
  int wait_status = 0;
  RunSummary summary;
  Tally tally;
};

// Runs a command with the guard in each of its processes that starts CUDA. `on_report` hears of
// each new finding while the command runs. A command that cannot be guarded
// is still run, and the summary says why.
Result<GuardedRun> run_guarded(std::span<const std::string> command, const GuardSettings& settings,
                               const std::function<void(const Report&)>& on_report);

// libgpuprobe_guard.so, in the library folder beside this program's.
Result<std::string> find_guard();

}  // namespace gpuprobe
