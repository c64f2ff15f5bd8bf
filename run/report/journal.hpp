#pragma once

#include <set>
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
  // Returns the launch's counter. Call it only while there is room.
  Count& add_launch(Count kernel_number, SeenLaunch launch);

  // Call it whenever a context's memory has grown. Only the peaks are kept.
  void note_memory(const ProgramMemory& held);

  // Tells of each reason once.
  void undecided(std::string why);
  void add_event(GuardEvent event) { news_.push_back(std::move(event)); }

  bool has_news() const { return !news_.empty(); }
  std::vector<GuardEvent> take_news() { return std::exchange(news_, {}); }

 private:
  std::span<Count> counters_;
  Count next_counter_ = kFirstFreeCounter;
  Count kernels_ = 0;
  Count launches_ = 0;
  std::unordered_map<std::string, Count> reports_;
  // The reserves of each peak, and its first counter.
  std::vector<std::pair<ProgramMemory, Count>> peaks_;
  std::set<std::string> undecided_;
  std::vector<GuardEvent> news_;
};

}  // namespace gpuprobe
