#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <mutex>

#include "service/store/sql/database.hpp"

namespace gpuprobe {

// Lends migrated connections, opened when first needed. Thread-safe.
class Pool {
 public:
  // May be run a second time.
  using Work = std::function<Result<>(Connection&)>;

  explicit Pool(Database database) : database_(std::move(database)) {}

  // Does nothing where there is no database yet, and creates none.
  Result<> read(const Work& work) { return lend(work, false); }
  // Runs `work` in one transaction, which a failure rolls back.
  Result<> write(const Work& work);
  // For one statement that needs no order among the other writers.
  Result<> write_alone(const Work& work) { return lend(work, true); }

 private:
  Result<> lend(const Work& work, bool create);
  Result<> use(std::unique_ptr<Connection>& connection, const Work& work, bool create) const;

  const Database database_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::size_t lent_ = 0;
  pid_t process_ = 0;
};

}  // namespace gpuprobe
