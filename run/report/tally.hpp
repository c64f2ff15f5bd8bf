#pragma once

#include <functional>
#include <span>

#include "run/report/events.hpp"

namespace gpuprobe {

// Joins the events of any number of processes. Not thread-safe.
class Tally {
 public:
  struct Distinct {
    SeenLaunch seen;
    const Kernel* kernel;
  };
  using CountersOf = std::function<std::vector<Count>(const std::string& process)>;

  // The event's report, if no process has made it before; valid until the next call.
  const Report* add(GuardEvent event);

  // Brings every count up to date.
  RunSummary count(const CountersOf& counters_of);

  // In the order that they were first seen.
  std::span<const Distinct> launches() const { return launches_; }

 private:
  struct Process {
    bool guarded = false;
    std::map<Count, Kernel> kernels;
    // For each of its counters, an index into launches_ or reports_.
    std::map<Count, std::size_t> launches;
    std::map<Count, std::size_t> reports;
  };

  std::map<std::string, Process> processes_;
  std::vector<Distinct> launches_;
  std::vector<Report> reports_;
  std::map<std::string, std::size_t> launch_by_key_;
  std::map<std::string, std::size_t> report_by_key_;
  std::vector<std::string> not_guarded_;
};

}  // namespace gpuprobe
