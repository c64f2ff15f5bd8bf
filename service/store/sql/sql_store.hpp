#pragma once

#include "service/store/sql/pool.hpp"
#include "service/store/store.hpp"

namespace gpuprobe {

// The store on SQLite or PostgreSQL. Other processes may use the same database.
class SqlStore : public Store {
 public:
  explicit SqlStore(Database database) : pool_(std::move(database)) {}

  Result<std::vector<Record>> find(const Query& query) override;
  Result<Count> count(const Query& query) override;
  Result<Count> revision() override;
  Result<Count> wait_for_change(Count seen, Deadline deadline) override;
  void stop_waiting() override;
  Result<Written> put(std::span<const Record> records, const Stamp& stamp) override;
  Result<Written> remove(std::span<const std::string> keys, const Stamp& stamp) override;

 private:
  Result<Written> change(const std::function<Result<>(class Writer&)>& changes);
  void announce(Count revision);

  Pool pool_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Count newest_ = 0;
  Deadline next_poll_;
  bool stopping_ = false;
};

}  // namespace gpuprobe
