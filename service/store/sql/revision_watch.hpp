#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "service/store/store.hpp"

namespace gpuprobe {

// Lets any number of threads wait for a revision to pass. This process's writes are announced; for
// other processes' writes, one of the waiters polls for all. Thread-safe.
class RevisionWatch {
 public:
  explicit RevisionWatch(std::function<Result<Count>()> read) : read_(std::move(read)) {}

  Result<Count> wait(Count seen, Deadline deadline);
  void announce(Count revision);
  // Ends every wait, now and later.
  void stop();

 private:
  Result<> poll(std::unique_lock<std::mutex>& lock, Count seen, Deadline deadline);
  Result<> refresh(std::unique_lock<std::mutex>& lock);

  const std::function<Result<Count>()> read_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Count newest_ = 0;
  bool polling_ = false;
  bool stopping_ = false;
};

}  // namespace gpuprobe
