// SqlStore's part in a fleet.
#include "core/base/try.hpp"
#include "service/store/sql/sql_store.hpp"
#include "service/store/sql/writer.hpp"

namespace gpuprobe {
namespace {

constexpr Count kNoteEveryMilliseconds = 30'000;
constexpr Count kStaleAfterMilliseconds = 120'000;
constexpr Count kPruneEveryMilliseconds = 3'600'000;
constexpr Count kForgetAfterMilliseconds = Count{30} * 24 * 3600 * 1000;
constexpr std::size_t kMostNodesRemembered = 100'000;

}  // namespace

Result<Written> SqlStore::merge(std::span<const Record> records,
                                const std::optional<SyncPlace>& place) {
  Stamp stamp = stamp_now("");
  stamp.action = Action::kSync;
  if (!records.empty()) stamp.author = records.front().author;
  return change(stamp, [&](Writer& writer) -> Result<> {
    const Count before = writer.revision();
    GPUPROBE_TRY(writer.merge(records));
    if (!place) return {};
    GPUPROBE_TRY(writer.set_counter("pairing", place->pairing));
    GPUPROBE_TRY(writer.set_counter("received", place->received));
    // What came from the hub need not be sent back. It is skipped unless earlier changes of this
    // node are still waiting to be sent.
    return writer.set_counter("sent", place->sent == before ? writer.revision() : place->sent);
  });
}

Result<SyncPlace> SqlStore::place() {
  return SyncPlace{GPUPROBE_TRY(counter("pairing")), GPUPROBE_TRY(counter("sent")),
                   GPUPROBE_TRY(counter("received"))};
}

Result<Count> SqlStore::identity() {
  Count identity = 0;
  GPUPROBE_TRY(pool_.write_alone([&](Connection& connection) -> Result<> {
    identity =
        GPUPROBE_TRY(read_counter(connection, "identity")) ^ GPUPROBE_TRY(connection.epoch());
    return {};
  }));
  return identity;
}

Result<std::vector<std::string>> SqlStore::gpus_of_choices() {
  std::vector<std::string> gpus;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) {
    gpus.clear();
    // A choice's title ends with its GPU.
    return connection.run(
        "SELECT DISTINCT title FROM records WHERE kind = 'choice' AND deleted = 0 AND owner = ''",
        {}, [&](Columns row) { gpus.emplace_back(row[0].substr(row[0].rfind('\n') + 1)); });
  }));
  return gpus;
}

Result<> SqlStore::note_node(const Node& node) {
  bool prunes = false;
  {
    const std::lock_guard lock(mutex_);
    if (noted_.size() >= kMostNodesRemembered) noted_.clear();
    Count& noted = noted_[node.name];
    if (node.last_seen - noted < kNoteEveryMilliseconds) return {};
    noted = node.last_seen;
    prunes = noted - pruned_at_ > kPruneEveryMilliseconds;
    if (prunes) pruned_at_ = noted;
  }
  return pool_.write_alone([&](Connection& connection) -> Result<> {
    if (prunes) {
      GPUPROBE_TRY(connection.run("DELETE FROM nodes WHERE last_seen < $1",
                                  {node.last_seen - kForgetAfterMilliseconds}));
    }
    return connection.run(
        "INSERT INTO nodes (name, version, last_seen) VALUES ($1, $2, $3) "
        "ON CONFLICT (name) DO UPDATE SET version = $2, last_seen = $3",
        {node.name, node.version, node.last_seen});
  });
}

Result<std::vector<Node>> SqlStore::nodes() {
  const Count now = stamp_now("").time;
  std::vector<Node> found;
  GPUPROBE_TRY(pool_.read([&](Connection& connection) {
    found.clear();
    return connection.run(
        cat("SELECT name, last_seen, version FROM nodes WHERE last_seen > $1 ORDER BY name "
            "COLLATE ",
            connection.byte_order()),
        {now - kForgetAfterMilliseconds}, [&](Columns row) {
          const Count seen = to_count(row[1]);
          found.push_back({std::string(row[0]), seen, now - seen > kStaleAfterMilliseconds,
                           std::string(row[2])});
        });
  }));
  return found;
}

}  // namespace gpuprobe
