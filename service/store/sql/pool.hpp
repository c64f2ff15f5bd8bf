#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <mutex>

#include "service/store/sql/database.hpp"

namespace gpuprobe {

// Lends migrated connections, opened when first needed. Writers queue apart from readers, so one
// that waits for a lock holds up no question. No wait outlasts the database's patience.
// Thread-safe.
class Pool {
 public:
  // It is run again if an idle connection turns out to be lost.
  using Work = std::function<Result<>(Connection&)>;

  explicit Pool(Database database) : database_(std::move(database)) {}

  // Does nothing where there is no database yet, and creates none.
  Result<> read(const Work& work) { return lend(readers_, work, false); }
  // Runs `work` in one transaction, which a failure rolls back.
  Result<> write(const Work& work);
  // For one statement that needs no order among the other writers.
  Result<> write_alone(const Work& work) { return lend(readers_, work, true); }

 private:
  struct Queue {
    const std::size_t places;
    std::size_t taken = 0;
    std::condition_variable freed;
  };
  class Turn;

  Result<> lend(Queue& queue, const Work& work, bool create);
  Result<> run_in_turn(const Work& work, bool create);
  Result<> use(std::unique_ptr<Connection>& connection, const Work& work, bool create) const;
  void forget_parent();

  const Database database_;
  std::mutex mutex_;
  Queue readers_{database_.most_readers};
  Queue writers_{1};
  std::vector<std::unique_ptr<Connection>> idle_;
  pid_t process_ = 0;
};

}  // namespace gpuprobe
