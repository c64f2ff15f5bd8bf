#pragma once

#include <memory>

#include "tune/child.hpp"
#include "tune/job.hpp"

namespace gpuprobe {

// One timed run of a candidate whose outputs were right, or why there is none.
struct Measurement {
  Values values;
  std::optional<double> time_ms;
  std::string failure;
  // The failure may not be the candidate's fault, so it is no reason for a ban.
  bool inconclusive = false;
};
GPUPROBE_FIELDS(Measurement, values, time_ms, failure, inconclusive)

// Runs candidates in child processes. What a candidate does wrong is a Measurement's failure. An
// Error means that tuning cannot go on, and says nothing of the candidate.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual Result<Measurement> measure(const Values& values) = 0;
};

// The job must outlive its runner.
std::unique_ptr<Runner> command_runner(const TuneJob& job, const Profile& gpu);

// Starts a worker on one of this machine's GPUs, and sets `gpu` to it. `device` is an index or a
// UUID; empty means the first.
Result<std::unique_ptr<Runner>> kernel_runner(const TuneJob& job, const std::string& device,
                                              Profile& gpu);

// For runners: the failure that a wait's event means for the candidate, if any.
Result<std::optional<std::string>> failure_of(const Child& child, Child::Event event,
                                              double seconds);

// How a command ended.
struct Ending {
  std::optional<std::string> failure;
  bool timed_out = false;
  bool could_not_start = false;
  std::string output;
};
Result<Ending> run_to_end(const Child::Setup& setup, double seconds);
// Runs the user's check, if there is one, in the setup's folder and with `output` as its standard
// input. Returns its complaint.
Result<std::optional<std::string>> run_check(const std::string& check, Child::Setup setup,
                                             std::string_view output);

// A private folder, removed with this object.
class ScratchFolder {
 public:
  ScratchFolder() = default;
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();
  Result<> create();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

Error interruption();
Error broken_reference(const Measurement& measurement);

}  // namespace gpuprobe
