#pragma once

#include <span>
#include <unordered_map>
#include <utility>

#include "run/report/events.hpp"

namespace gpuprobe {

// Collects what one process has to tell, until it can be sent with no lock held. Not thread-safe.
class Journal {
 public:
  // There are kCounters of them.
  explicit Journal(std::span<Count> counters) : counters_(counters) {}

  Count& operator[](Counter counter) { return counters_[counter]; }

  // Counts the finding, and tells of it the first time. Returns its counter.
  Count& report(Report report);

  // Returns the kernel's number.
  Count add_kernel(const Kernel& kernel);

  bool has_room_for_launch() const { return launches_ < kMostDistinctLaunches; }
  // Returns the launch's counter. There is room.
  Count& add_launch(Count kernel_number, SeenLaunch launch);

  bool has_news() const { return !news_.empty(); }
  std::vector<GuardEvent> take_news() { return std::exchange(news_, {}); }

 private:
  std::span<Count> counters_;
  Count next_counter_ = kFirstFreeCounter;
  Count kernels_ = 0;
  Count launches_ = 0;
  std::unordered_map<std::string, Count> reports_;
  std::vector<GuardEvent> news_;
};

}  // namespace gpuprobe
