#pragma once

#include <functional>
#include <span>

#include "run/report/events.hpp"

namespace gpuprobe {

// Joins the events of any number of processes. Not thread-safe.
class Tally {
 public:
  struct Distinct {
    // Without the launch's `memory` and `seen_on`, which can differ between processes and runs.
    SeenLaunch seen;
    const Kernel* kernel;
    // What the program held when it first made the launch.
    std::optional<ProgramMemory> memory;
    std::optional<SeenOn> seen_on;
  };
  using CountersOf = std::function<std::vector<Count>(const std::string& process)>;

  // The event's report, if no process has made it before; valid until the next call.
  const Report* add(GuardEvent event);

  // Brings every count up to date.
  RunSummary count(const CountersOf& counters_of);

  // In the order that they were first seen.
  std::span<const Distinct> launches() const { return launches_; }
  // The moments when a process held the most memory, as of the last count(). None covers another.
  std::span<const ProgramMemory> peaks() const { return peaks_; }
  // Absent unless a process asked how much memory its GPU has, and then allocated.
  std::optional<Bytes> allocated_before_asking() const { return allocated_before_asking_; }
  // Summed over the processes. Empty without GuardSettings::time_kernels.
  std::vector<KernelTime> times() const;

 private:
  struct Process {
    bool guarded = false;
    std::map<Count, Kernel> kernels;
    // For each of its counters, an index into launches_ or reports_.
    std::map<Count, std::size_t> launches;
    std::map<Count, std::size_t> reports;
    // The reserves of each peak, by its first counter.
    std::map<Count, ProgramMemory> peaks;
  };

  void add_launch(Process& process, GuardEvent event);
  void add_peak(const ProgramMemory& peak);

  std::map<std::string, Process> processes_;
  std::vector<Distinct> launches_;
  std::vector<Report> reports_;
  std::map<std::string, std::size_t> launch_by_key_;
  std::map<std::string, std::size_t> report_by_key_;
  std::vector<std::string> not_guarded_;
  std::vector<std::string> undecided_;
  std::vector<ProgramMemory> peaks_;
  std::optional<Bytes> allocated_before_asking_;
  std::map<std::string, KernelTime> times_;
};

}  // namespace gpuprobe
