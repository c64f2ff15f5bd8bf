#include "service/store/sql/pool.hpp"

#include <unistd.h>

#include <utility>

#include "core/base/try.hpp"

namespace gpuprobe {

Result<> Pool::write(const Work& work) {
  return lend(
      [&](Connection& connection) -> Result<> {
        GPUPROBE_TRY(connection.begin());
        GPUPROBE_TRY(work(connection));
        return connection.run("COMMIT");
      },
      true);
}

Result<> Pool::lend(const Work& work, bool create) {
  std::unique_ptr<Connection> connection;
  std::unique_lock lock(mutex_);
  if (const pid_t process = getpid(); std::exchange(process_, process) != process) {
    // The child of a fork may neither use nor close its parent's connections.
    for (std::unique_ptr<Connection>& inherited : idle_) static_cast<void>(inherited.release());
    idle_.clear();
    lent_ = 0;
  }
  returned_.wait(lock, [this] { return lent_ < database_.most_connections; });
  ++lent_;
  if (!idle_.empty()) {
    connection = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();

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
  // Closing rolls back, and the next use finds a server that restarted or a file that was replaced.
  if (!result) connection.reset();

  lock.lock();
  --lent_;
  if (connection) idle_.push_back(std::move(connection));
  returned_.notify_one();
  if (result || result.error().kind != ErrorKind::kUnavailable) return result;
  return at(cat("database ", database_.name), std::move(result));
}

Result<> Pool::use(std::unique_ptr<Connection>& connection, const Work& work, bool create) const {
  if (!connection) {
    connection = GPUPROBE_TRY(database_.connect(create));
    if (connection && !GPUPROBE_TRY(migrate(*connection, create))) connection.reset();
  }
  return connection ? work(*connection) : Result<>{};
}

}  // namespace gpuprobe
