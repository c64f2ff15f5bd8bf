#include "client/remote/fork_guard.hpp"

#include <grpc/grpc.h>
#include <pthread.h>

#include <atomic>
#include <mutex>
#include <set>
#include <utility>

namespace gpuprobe {
namespace {

struct State {
  std::shared_timed_mutex calls;
  std::mutex mutex;
  std::set<const std::function<void()>*> closers;
  bool started = false;
  bool calls_locked = false;
  bool stopped_cleanly = true;
  std::atomic<bool> unusable = false;
};

// Never destroyed, since other threads may call while the process exits.
State* state = nullptr;

void before_fork() {
  constexpr std::chrono::seconds kPatience{1};
  const bool locked = !state->unusable && state->calls.try_lock_for(kPatience);
  state->mutex.lock();
  state->calls_locked = locked;
  if (locked && state->started) {
    for (const auto* close : state->closers) (*close)();
    grpc_shutdown_blocking();
    state->started = false;
    // The program may use gRPC itself.
    state->stopped_cleanly = grpc_is_initialized() == 0;
  } else if (!locked) {
    state->stopped_cleanly = false;
  }
}

void after_fork_in_parent() {
  if (state->calls_locked) state->calls.unlock();
  state->mutex.unlock();
}

void after_fork_in_child() {
  // The locks belong to the parent's threads.
  auto* fresh = new State{.closers = std::move(state->closers)};
  fresh->unusable = !state->stopped_cleanly;
  state = fresh;
}

}  // namespace

ForkGuard::ForkGuard(std::function<void()> close) : close_(std::move(close)) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    state = new State;
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  });
  const std::lock_guard lock(state->mutex);
  state->closers.insert(&close_);
}

ForkGuard::~ForkGuard() {
  const std::lock_guard lock(state->mutex);
  state->closers.erase(&close_);
}

bool ForkGuard::usable() { return !state->unusable; }

std::shared_lock<std::shared_timed_mutex> ForkGuard::enter() {
  if (!usable()) return {};
  std::shared_lock in_use(state->calls);
  const std::lock_guard lock(state->mutex);
  if (!std::exchange(state->started, true)) grpc_init();
  return in_use;
}

}  // namespace gpuprobe
