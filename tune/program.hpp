#pragma once

#include "io/trial_files.hpp"
#include "run/report/events.hpp"
#include "tune/runner.hpp"

namespace gpuprobe {

// One run of the user's program.
struct TimedRun {
  // How it crashed, hung or was refused a launch, or what the user's check said.
  std::optional<std::string> failure;
  std::vector<TrialNote> notes;
  std::vector<KernelTime> times;
};

// Runs a program under the guard, which times its kernels, and serves it candidates. Not
// thread-safe.
class TunedProgram {
 public:
  // Without a timeout, the first run that succeeds has no limit, and later ones ten times as long.
  TunedProgram(std::string check, std::optional<double> timeout_seconds)
      : check_(std::move(check)), timeout_seconds_(timeout_seconds) {}

  // An Error says nothing of the candidates: the program cannot be started or timed at all.
  Result<TimedRun> run(Child::Setup setup, const TrialOrders& orders);

 private:
  std::string check_;
  std::optional<double> timeout_seconds_;
  // The errors that the guard found in the first run, for which no later candidate is to blame.
  std::optional<std::vector<std::string>> usual_errors_;
};

}  // namespace gpuprobe
