#pragma once

#include <map>
#include <mutex>

#include "service/store/sql/pool.hpp"
#include "service/store/store.hpp"

namespace gpuprobe {

// A hub's table of nodes, with a row for each machine. Thread-safe.
//
// A name, a machine id or a file cannot identify a machine, since cloned images share them and
// containers lose them. So each run of a daemon has a row, which the machine's next run takes over.
// If the wrong row is taken, its daemon is still reporting and soon gets a new one.
class NodeTable {
 public:
  explicit NodeTable(Pool& pool) : pool_(pool) {}

  Result<> note(const Node& node, const DaemonRun& run);
  Result<std::vector<Node>> list();

 private:
  struct Noted {
    Count time = 0;
    // A hash of the node's GPUs and error.
    std::string state;
  };

  Pool& pool_;
  std::mutex mutex_;
  // What was last written for each run. A node reports more often than its row needs writing.
  std::map<std::string, Noted> noted_;
  Count pruned_at_ = 0;
};

}  // namespace gpuprobe
