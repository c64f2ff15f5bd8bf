#include "server/http/workers.hpp"

#include <thread>
#include <utility>

namespace gpuprobe::http {

Workers::~Workers() {
  std::unique_lock lock(mutex_);
  jobs_.clear();
  thread_ended_.wait(lock, [this] { return threads_ == 0; });
}

void Workers::run(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  if (threads_ < most_threads_) {
    std::thread([this] { work(); }).detach();
    ++threads_;
  }
  jobs_.push_back(std::move(job));
}

bool Workers::all_busy() {
  const std::lock_guard lock(mutex_);
  return threads_ >= most_threads_;
}

void Workers::work() {
  std::unique_lock lock(mutex_);
  while (!jobs_.empty()) {
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
  }
  --threads_;
  thread_ended_.notify_all();
}

}  // namespace gpuprobe::http
