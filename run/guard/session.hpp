#pragma once

#include <atomic>

#include "run/guard/calls.hpp"
#include "run/guard/cupti/listener.hpp"
#include "run/report/event_writer.hpp"

namespace gpuprobe {

// The guard's own CUDA calls come back as callbacks. A thread of the guard's calls this first.
void ignore_calls_of_this_thread();

// One period of guarding a process. It takes CUPTI's callbacks from any thread to the Guard, one at
// a time, and survives the Guard's faults. It is never destroyed, since callbacks go on during
// exit.
class GuardSession {
 public:
  GuardSession(GuardSettings settings, const std::string& folder);

  // The one that was started last, or null.
  static GuardSession* current();

  // `missed_calls` says that the program was using CUDA before.
  Result<> start(bool missed_calls);
  // `why` is reported, unless it is empty.
  void stop(const std::string& why);

  // Sends the kernels' times, and leaves CUPTI's activity records to others.
  void stop_timing();

  bool active() const { return active_; }
  EventWriter& events() { return events_; }

 private:
  static void on_call(void*, cupti::Domain domain, std::uint32_t id, const cupti::Call* call);
  void enter_query(const Hooks& hooks, cupti::Domain domain, const cupti::Call& call,
                   CallState& state);
  void enter_launch(const Hooks& hooks, const cupti::Call& call, CallState& state);
  void leave(const Hooks& hooks, cupti::Domain domain, const cupti::Call& call, CallState& state);
  // Runs `work` under the lock, catches its faults, and then sends what it found. `function` is
  // the one to name if it faults.
  void exclusively(const char* function, const std::function<void()>& work);

  EventWriter events_;
  std::atomic<bool> active_ = false;
  std::atomic<bool> subscribed_ = false;

  std::optional<cupti::Listener> listener_;

  std::array<std::array<Hooks, cupti::kMostCallbackIds>, 2> hooks_;
  std::timed_mutex mutex_;
  Guard guard_;
};

}  // namespace gpuprobe
