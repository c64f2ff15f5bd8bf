#pragma once

#include <map>
#include <mutex>

#include "service/store/sql/node_table.hpp"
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
  Result<std::vector<RecordHead>> heads(const Query& query) override;
  Result<Written> write(const Stamp& stamp,
                        const std::function<Result<>(Transaction&)>& changes) override;
  Result<std::vector<Change>> history(const std::string& owner, Count before, Count limit) override;
  Result<Undone> undo(std::optional<Count> id, const Stamp& stamp,
                      const std::string& request_id) override;
  Replica* replica() override { return this; }

  // sql_replica.cpp
  Result<Written> merge(std::span<const Record> records,
                        const std::optional<SyncPlace>& place) override;
  Result<SyncPlace> place(const std::string& host) override;
  Result<Count> identity() override;
  Result<Count> wait_for_parameters(Count seen, Deadline deadline) override {
    return parameter_change_.wait(seen, deadline);
  }
  Result<std::vector<std::string>> gpus_of_choices() override;
  Result<> note_node(const Node& node, const DaemonRun& run) override {
    return nodes_.note(node, run);
  }
  Result<std::vector<Node>> nodes() override { return nodes_.list(); }

 private:
  Result<Count> counter(std::string_view name);
  // Runs one transaction, in which `work` must finish the writer.
  Result<> with_writer(const Stamp& stamp, const std::function<Result<>(class Writer&)>& work);
  Result<Written> change(const Stamp& stamp, const std::function<Result<>(class Writer&)>& changes);

  Pool pool_;
  RevisionWatch any_change_;
  RevisionWatch parameter_change_;
  NodeTable nodes_{pool_};
  // Counting 500,000 kernels takes 50 ms, and every page of the dashboard asks. So the counts of
  // whole kinds are kept until the next write, by their SQL and viewer.
  std::mutex counts_mutex_;
  std::map<std::string, Count> counts_;
  Count counts_revision_ = 0;
};

}  // namespace gpuprobe
