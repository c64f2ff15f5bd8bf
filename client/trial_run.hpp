#pragma once

#include <map>
#include <mutex>
#include <set>

#include "core/suggest/planner.hpp"
#include "io/file.hpp"
#include "io/trial_files.hpp"

namespace gpuprobe {

// This process's part in `gpuprobe tune -- COMMAND`. Its candidates are read once, so an answer
// never changes within a run. Thread-safe.
class TrialRun {
 public:
  // Null unless the run tunes what `configure` answers.
  static TrialRun* for_configure();
  // Null unless the run tunes the spec of this name.
  static TrialRun* for_lookup(const std::string& name);

  // Replaces the plan with the candidate's, if there is one that the problem allows.
  void configure(const Planner& planner, const Profile& gpu, const Kernel& kernel,
                 const Problem& problem, Plan& plan) const;
  // Tells the tuner what the program was given in the end.
  void note(const Profile& gpu, const Kernel& kernel, const Problem& problem, const Plan& plan);

  // The candidate's values, or the spec's own best where the rules refuse those.
  Result<FitResponse> look_up(const Profile& gpu);

 private:
  static TrialRun* current();
  void write(const TrialNote& note);

  TrialOrders orders_;
  Descriptor notes_;
  std::mutex mutex_;
  // The problems that have been noted, by kernel and GPU.
  std::map<std::string, std::set<std::array<Count, 8>>> noted_;
};

}  // namespace gpuprobe
