#pragma once

#include <mutex>

#include "run/report/tally.hpp"

namespace gpuprobe {

// Sends a process's events and counts to `gpuprobe run`. Without it, findings are printed on
// standard error. Thread-safe.
class EventWriter {
 public:
  // Writes the calling thread's place in the program's source, as a C string.
  using Locate = void (*)(void* context, char* place, std::size_t size);

  // `folder` is the one that `gpuprobe run` made. It is empty in a process that runs on its own.
  explicit EventWriter(const std::string& folder);
  EventWriter(const EventWriter&) = delete;
  ~EventWriter();

  std::span<Count> counters() const { return counters_; }
  void set_locator(Locate locate, void* context);
  void send(GuardEvent event);
  RunSummary summary();

 private:
  bool append(const GuardEvent& event) const;

  std::string events_path_;
  std::string process_;
  std::span<Count> counters_;
  std::mutex mutex_;
  std::pair<Locate, void*> locator_{};
  Tally tally_;
};

}  // namespace gpuprobe
