#include "server/call_threads.hpp"

#include <thread>
#include <utility>

#include "service/handler.hpp"

namespace gpuprobe {

Result<> CallThreads::run(const Method& method, Role caller, std::function<void()> call) {
  const bool is_long_poll = &method == &kWatchMethod || &method == &kSyncMethod;
  if (caller == Role::kAnonymous) return anonymous_.run(std::move(call), true);
  if (is_long_poll) return long_polls_.run(std::move(call), false);
  return (method.least_role >= Role::kWriter ? writes_ : questions_).run(std::move(call), true);
}

CallThreads::Pool::~Pool() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return threads_ == 0; });
}

Result<> CallThreads::Pool::run(std::function<void()> call, bool may_queue) {
  std::unique_lock lock(mutex_);
  if (!may_queue && unfinished_calls_ == most_threads_)
    return unavailable(most_threads_, " calls are waiting already");
  if (unfinished_calls_ >= threads_ && threads_ < most_threads_) {
    try {
      std::thread([this] { work(); }).detach();
    } catch (const std::system_error& error) {
      return unavailable("the daemon cannot start a thread: ", error.what());
    }
    ++threads_;
  }
  ++unfinished_calls_;
  queue_.push_back(std::move(call));
  lock.unlock();
  changed_.notify_one();
  return {};
}

void CallThreads::Pool::work() {
  constexpr std::chrono::seconds kLongestIdle{5};
  std::unique_lock lock(mutex_);
  while (changed_.wait_for(lock, kLongestIdle, [this] { return stopping_ || !queue_.empty(); }) &&
         !stopping_) {
    std::function<void()> call = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    std::exchange(call, nullptr)();
    lock.lock();
    --unfinished_calls_;
  }
  --threads_;
  if (stopping_) changed_.notify_all();
}

}  // namespace gpuprobe
