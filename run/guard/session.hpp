#pragma once

#include <atomic>

#include "run/guard/calls.hpp"
#include "run/guard/cupti/listener.hpp"
#include "run/report/event_writer.hpp"

namespace gpuprobe {

// One period of guarding a process. It takes CUPTI's callbacks from any thread to the Guard, one at
// a time, and survives the Guard's faults. It is never destroyed, since callbacks go on during
// exit.
class GuardSession {
 public:
  GuardSession(GuardSettings settings, const std::string& folder);

  // The one that was started last, or null.
  static GuardSession* current();

  Result<> start();
  // `why` is reported, unless it is empty.
  void stop(const std::string& why);

  bool active() const { return active_; }
  EventWriter& events() { return events_; }

 private:
  static void on_call(void*, cupti::Domain domain, std::uint32_t id, const cupti::Call* call);
  void enter_launch(const Hooks& hooks, const cupti::Call& call, CallState& state);
  void leave(const Hooks& hooks, cupti::Domain domain, const cupti::Call& call, CallState& state);
  // Runs `work` under the lock and the shield, and then sends what it found.
  void exclusively(const cupti::Call& call, const std::function<void()>& work);

  EventWriter events_;
  std::atomic<bool> active_ = false;
  std::atomic<bool> subscribed_ = false;

  std::optional<cupti::Listener> listener_;

  std::array<std::array<Hooks, cupti::kMostCallbackIds>, 2> hooks_;
  std::timed_mutex mutex_;
  Guard guard_;
};

}  // namespace gpuprobe
