#include "service/store/sql/revision_watch.hpp"

#include "core/base/try.hpp"

namespace gpuprobe {

Result<Count> RevisionWatch::wait(Count seen, Deadline deadline) {
  // A caller that will not wait must still see what another process has just written.
  if (Deadline::clock::now() >= deadline) return read_();
  std::unique_lock lock(mutex_);
  // A revision remembered from a database that was since replaced would make the caller skip
  // changes.
  if (newest_ > seen) GPUPROBE_TRY(refresh(lock));
  while (newest_ <= seen && !stopping_ && Deadline::clock::now() < deadline) {
    if (polling_) {
      changed_.wait_until(lock, deadline);
      continue;
    }
    polling_ = true;
    const Result<> polled = poll(lock, seen, deadline);
    polling_ = false;
    changed_.notify_one();
    if (!polled) return polled.error();
  }
  if (!polling_) changed_.notify_one();
  return newest_;
}

Result<> RevisionWatch::poll(std::unique_lock<std::mutex>& lock, Count seen, Deadline deadline) {
  constexpr std::chrono::milliseconds kInterval{200};
  while (newest_ <= seen && !stopping_ && Deadline::clock::now() < deadline) {
    GPUPROBE_TRY(refresh(lock));
    if (newest_ <= seen && !stopping_)
      changed_.wait_until(lock, std::min(deadline, Deadline::clock::now() + kInterval));
  }
  return {};
}

Result<> RevisionWatch::refresh(std::unique_lock<std::mutex>& lock) {
  const Count before = newest_;
  lock.unlock();
  const Result<Count> stored = read_();
  lock.lock();
  if (!stored) return stored.error();
  // The revision goes down when a backup is restored.
  if (*stored != newest_ && (*stored > newest_ || newest_ == before)) {
    newest_ = *stored;
    changed_.notify_all();
  }
  return {};
}

void RevisionWatch::announce(Count revision) {
  const std::lock_guard lock(mutex_);
  if (revision <= newest_) return;
  newest_ = revision;
  changed_.notify_all();
}

void RevisionWatch::stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

}  // namespace gpuprobe
