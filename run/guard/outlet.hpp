#pragma once

#include <mutex>

#include "run/guard/guard.h"
#include "run/report/tally.hpp"

namespace gpuprobe {

// Where a process's events and counts go: to `gpuprobe run`, or without it to standard error.
// Thread-safe.
class Outlet {
 public:
  // `folder` is run's, or empty.
  explicit Outlet(const std::string& folder);
  Outlet(const Outlet&) = delete;
  ~Outlet();

  std::span<Count> counters() const { return counters_; }
  void set_locator(gpuprobe_guard_locate locate, void* context);
  void send(GuardEvent event);
  RunSummary summary();

 private:
  bool append(const GuardEvent& event) const;

  std::string events_path_;
  std::string process_;
  std::span<Count> counters_;
  std::mutex mutex_;
  std::pair<gpuprobe_guard_locate, void*> locator_{};
  Tally tally_;
};

}  // namespace gpuprobe
