#include "service/store/sql/pool.hpp"

#include <unistd.h>

#include <utility>

#include "core/base/try.hpp"

namespace gpuprobe {

// A place in a queue, if one came free in time.
class Pool::Turn {
 public:
  Turn(Pool& pool, Queue& queue, std::chrono::milliseconds patience)
      : mutex_(pool.mutex_), queue_(queue) {
    std::unique_lock lock(mutex_);
    pool.forget_parent();
    came_ = queue.freed.wait_for(lock, patience, [&] { return queue.taken < queue.places; });
    if (came_) ++queue.taken;
  }
  Turn(const Turn&) = delete;
  ~Turn() {
    if (!came_) return;
    const std::lock_guard lock(mutex_);
    --queue_.taken;
    queue_.freed.notify_one();
  }

  bool came() const { return came_; }

 private:
  std::mutex& mutex_;
  Queue& queue_;
  bool came_ = false;
};

// The child of a fork may neither use nor close its parent's connections.
void Pool::forget_parent() {
  if (const pid_t process = getpid(); std::exchange(process_, process) == process) return;
  for (std::unique_ptr<Connection>& inherited : idle_) static_cast<void>(inherited.release());
  idle_.clear();
  readers_.taken = writers_.taken = 0;
}

Result<> Pool::write(const Work& work) {
  const auto transaction = [&](Connection& connection) -> Result<> {
    GPUPROBE_TRY(connection.begin());
    // Another process may have migrated it since this connection was opened.
    GPUPROBE_TRY(schema_version(connection));
    GPUPROBE_TRY(work(connection));
    // The commit takes a reader's place, so that readers queue for it and do not starve polling the
    // lock. It waits only briefly, since the reader in that place may be waiting for this commit.
    std::optional<Turn> among_readers;
    if (database_.commits_lock_out_readers)
      among_readers.emplace(*this, readers_, std::chrono::milliseconds(100));
    return connection.run("COMMIT");
  };
  return lend(writers_, transaction, true);
}

Result<> Pool::lend(Queue& queue, const Work& work, bool create) {
  const Turn turn(*this, queue, database_.patience);
  Result<> result = turn.came()
                        ? run_in_turn(work, create)
                        : unavailable("it is locked or overloaded: earlier calls did not end in ",
                                      database_.patience.count(), " ms");
  if (result || result.error().kind != ErrorKind::kUnavailable) return result;
  return at(cat("database ", database_.name), std::move(result));
}

Result<> Pool::run_in_turn(const Work& work, bool create) {
  std::unique_ptr<Connection> connection;
  std::unique_lock lock(mutex_);
  if (!idle_.empty()) {
    connection = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();
  if (connection && connection->lost()) connection.reset();

  Result<> result;
  try {
    const bool was_idle = connection != nullptr;
    result = use(connection, work, create);
    if (!result && was_idle && connection->lost()) {
      connection.reset();
      result = use(connection, work, create);
    }
  } catch (const std::exception& error) {
    result = Error{ErrorKind::kInternal, error.what()};
  }
  // A connection that failed is closed, which rolls back any transaction that is still open.
  if (!result || !connection || connection->is_exclusive()) return result;
  lock.lock();
  idle_.push_back(std::move(connection));
  return result;
}

Result<> Pool::use(std::unique_ptr<Connection>& connection, const Work& work, bool create) const {
  if (!connection) {
    connection = GPUPROBE_TRY(database_.connect(create));
    if (connection && !GPUPROBE_TRY(migrate(*connection, create))) connection.reset();
  }
  return connection ? work(*connection) : Result<>{};
}

}  // namespace gpuprobe
