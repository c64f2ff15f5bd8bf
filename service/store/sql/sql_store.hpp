#pragma once

#include "service/store/sql/pool.hpp"
#include "service/store/sql/revision_watch.hpp"

namespace gpuprobe {

// The store on SQLite or PostgreSQL. Other processes may use the same database.
class SqlStore : public Store, public Replica {
 public:
  explicit SqlStore(Database database);

  Result<bool> scan(const Query& query, const std::function<void(Record&&)>& take) override;
  Result<Count> count(const Query& query) override;
  Result<Count> revision() override { return counter("revision"); }
  Result<Count> wait_for_change(Count seen, Deadline deadline) override {
    return any_change_.wait(seen, deadline);
  }
  void stop_waiting() override;
  Result<Written> put(std::span<const Record> records, const Stamp& stamp) override;
  Result<Written> remove(std::span<const std::string> keys, const Stamp& stamp) override;
  Replica* replica() override { return this; }

  // sql_replica.cpp
  Result<Written> merge(std::span<const Record> records,
                        const std::optional<SyncPlace>& place) override;
  Result<SyncPlace> place() override;
  Result<Count> identity() override;
  Result<Count> wait_for_parameters(Count seen, Deadline deadline) override {
    return parameter_change_.wait(seen, deadline);
  }
  Result<> note_node(const Node& node) override;
  Result<std::vector<Node>> nodes() override;

 private:
  Result<Count> counter(std::string_view name);
  Result<Written> change(const std::function<Result<>(class Writer&)>& changes);

  Pool pool_;
  RevisionWatch any_change_;
  RevisionWatch parameter_change_;
  std::mutex mutex_;
  // When each node was last written, which is rarer than it reports.
  std::map<std::string, Count> noted_;
  Count pruned_at_ = 0;
};

}  // namespace gpuprobe
