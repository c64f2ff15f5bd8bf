#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace gpuprobe::http {

// Runs jobs in order on threads that exist only while there is work. Thread-safe.
class Workers {
 public:
  explicit Workers(std::size_t most_threads) : most_threads_(most_threads) {}
  // Drops the jobs that have not started, and waits for the rest.
  ~Workers();

  void run(std::function<void()> job);
  // Whether another job would have to wait.
  bool all_busy();

 private:
  void work();

  const std::size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable thread_ended_;
  std::deque<std::function<void()>> jobs_;
  std::size_t threads_ = 0;
};

}  // namespace gpuprobe::http
