#include "service/store/sql/node_table.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/base/hash.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

constexpr Count kNoteEveryMilliseconds = 30'000;
constexpr Count kStaleAfterMilliseconds = 120'000;
constexpr Count kPruneEveryMilliseconds = 3'600'000;
constexpr Count kForgetAfterMilliseconds = Count{30} * 24 * 3600 * 1000;
constexpr std::size_t kMostNodesRemembered = 100'000;

struct NodeRow {
  Node node;
  std::string run;
};

Result<std::vector<NodeRow>> select_nodes(Connection& connection, const std::string& condition,
                                          const SqlValues& parameters) {
  std::vector<NodeRow> rows;
  GPUPROBE_TRY(connection.run(
      cat("SELECT name, last_seen, version, id, gpus, probe_error, run FROM nodes WHERE ",
          condition),
      parameters, [&](Columns row) {
        Node node{.name = std::string(row[0]),
                  .last_seen = to_count(row[1]),
                  .version = std::string(row[2]),
                  .id = std::string(row[3])};
        for (std::string_view gpus = row[4]; !gpus.empty();)
          node.gpus.emplace_back(take_line(gpus));
        if (!row[5].empty()) node.probe_error = std::string(row[5]);
        rows.push_back({std::move(node), std::string(row[6])});
      }));
  return rows;
}

// Why an earlier row with the same name may be this machine's, from the weakest reason up.
enum class Evidence { kNone, kOnlyTheName, kRememberedGpu, kProbedGpu };

Evidence evidence_for(const Node& earlier, const Node& node, const DaemonRun& run, bool is_alone) {
  const bool shares_a_gpu =
      std::find_first_of(earlier.gpus.begin(), earlier.gpus.end(), node.gpus.begin(),
                         node.gpus.end()) != earlier.gpus.end();
  if (shares_a_gpu && !earlier.probe_error && !node.probe_error) return Evidence::kProbedGpu;
  // Both daemons have been running at once.
  if (earlier.last_seen > run.started) return Evidence::kNone;
  if (shares_a_gpu) return Evidence::kRememberedGpu;
  return earlier.gpus.empty() || (node.gpus.empty() && is_alone) ? Evidence::kOnlyTheName
                                                                 : Evidence::kNone;
}

// Gives this run the row of the machine's previous run, if it has one.
Result<> take_over_row(Connection& connection, const Node& node, const DaemonRun& run) {
  if (GPUPROBE_TRY(connection.number("SELECT count(*) FROM nodes WHERE name = $1 AND run = $2",
                                     {node.name, run.id})) > 0) {
    return {};
  }
  const std::vector<NodeRow> rows =
      GPUPROBE_TRY(select_nodes(connection, "name = $1 ORDER BY last_seen", {node.name}));
  const NodeRow* best = nullptr;
  Evidence strongest = Evidence::kNone;
  for (const NodeRow& row : rows) {
    // The daemon's other thread has just reported.
    if (row.run == run.id) return {};
    const Evidence evidence = evidence_for(row.node, node, run, rows.size() == 1);
    if (evidence <= strongest) continue;
    strongest = evidence;
    best = &row;
  }
  if (best == nullptr) return {};
  return connection.run("UPDATE nodes SET run = $1 WHERE name = $2 AND run = $3",
                        {run.id, node.name, best->run});
}

// A GPU belongs to the node that sees it now. A stale node that has lost all of its GPUs to others
// was renamed, as a container is when it is created again, so it is left out.
std::vector<Node> with_each_gpu_once(std::vector<NodeRow> rows) {
  const auto is_working = [](const Node& node) { return !node.stale && !node.probe_error; };
  std::unordered_set<std::string> working;
  for (const NodeRow& row : rows) {
    if (is_working(row.node)) working.insert(row.node.gpus.begin(), row.node.gpus.end());
  }
  std::vector<Node> nodes;
  for (NodeRow& row : rows) {
    Node& node = row.node;
    const bool lost_some =
        !is_working(node) &&
        std::erase_if(node.gpus, [&](const std::string& gpu) { return working.contains(gpu); }) > 0;
    if (!lost_some || !node.gpus.empty() || node.probe_error) nodes.push_back(std::move(node));
  }
  return nodes;
}

}  // namespace

Result<> NodeTable::note(const Node& node, const DaemonRun& run) {
  const std::string key = cat(node.name, '\n', run.id);
  const std::string gpus = join(node.gpus, "\n");
  const std::string error = node.probe_error.value_or("");
  const std::string state = hash_of(cat(gpus, '\n', error));
  std::unique_lock lock(mutex_);
  if (noted_.size() >= kMostNodesRemembered) noted_.clear();
  if (const Noted& noted = noted_[key];
      noted.state == state && node.last_seen - noted.time < kNoteEveryMilliseconds) {
    return {};
  }
  const bool prunes = node.last_seen - pruned_at_ > kPruneEveryMilliseconds;
  if (prunes) pruned_at_ = node.last_seen;
  lock.unlock();
  GPUPROBE_TRY(pool_.write_alone([&](Connection& connection) -> Result<> {
    if (prunes) {
      GPUPROBE_TRY(connection.run("DELETE FROM nodes WHERE last_seen < $1",
                                  {node.last_seen - kForgetAfterMilliseconds}));
    }
    GPUPROBE_TRY(take_over_row(connection, node, run));
    return connection.run(
        "INSERT INTO nodes (name, run, id, version, last_seen, gpus, probe_error) "
        "VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (name, run) DO UPDATE SET "
        "id = CASE WHEN nodes.id = '' THEN $3 ELSE nodes.id END, "
        "version = $4, last_seen = $5, gpus = $6, probe_error = $7",
        {node.name, run.id, hash_of(cat(key, node.last_seen)).substr(0, 12), node.version,
         node.last_seen, gpus, error});
  }));
  lock.lock();
  noted_[key] = {node.last_seen, state};
  return {};
}

Result<std::vector<Node>> NodeTable::list() {
  const Count now = stamp_now("").time;
  std::vector<NodeRow> rows;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) -> Result<> {
    rows = GPUPROBE_TRY(select_nodes(
        connection, cat("last_seen > $1 ORDER BY name COLLATE ", connection.byte_order(), ", id"),
        {now - kForgetAfterMilliseconds}));
    return {};
  }));
  for (NodeRow& row : rows) row.node.stale = now - row.node.last_seen > kStaleAfterMilliseconds;
  return with_each_gpu_once(std::move(rows));
}

}  // namespace gpuprobe
