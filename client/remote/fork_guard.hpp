#pragma once

#include <functional>
#include <shared_mutex>

namespace gpuprobe {

// gRPC does not survive fork(), but it can start anew. So before a fork every channel is closed and
// gRPC shut down, and each process reconnects when it next calls. Thread-safe.
class ForkGuard {
 public:
  // `close` drops a channel. It runs while no call is in flight.
  explicit ForkGuard(std::function<void()> close);
  ForkGuard(const ForkGuard&) = delete;
  ~ForkGuard();

  // False in a child that was forked while gRPC was busy.
  static bool usable();
  // Hold this during a call. It is not held where gRPC is not usable.
  static std::shared_lock<std::shared_timed_mutex> enter();

 private:
  std::function<void()> close_;
};

}  // namespace gpuprobe
