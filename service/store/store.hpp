#pragma once

#include <chrono>
#include <functional>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/records.hpp>
#include <span>

namespace gpuprobe {

// What is left unset matches everything.
struct Query {
  std::vector<RecordKind> kinds;
  std::optional<std::string> subject;
  // Part of the title, in any case.
  std::string search;
  std::vector<std::string> keys;
  // Sees the published records and its own.
  std::string viewer;
  std::optional<Count> after_revision;
  std::optional<Count> before_revision;
  bool with_deleted = false;
  // A hint that only the newest record of each subject is wanted.
  bool without_history = false;
  bool newest_first = false;
  std::optional<Count> limit;
  // No more is taken once the stored bodies pass this.
  std::optional<Bytes> most_bytes;
};

struct RecordPage {
  std::vector<Record> records;
  // The query's limits left some out.
  bool more = false;
};

struct Changes {
  // Deletions too.
  std::vector<Record> records;
  // Where the next reading starts.
  Count revision = 0;
};

// What one answer should carry at most, which is well within a message's limit.
constexpr Bytes kPageBytes = Bytes{32} << 20;

// Who writes, where and when.
struct Stamp {
  std::string owner;
  std::string origin;
  Count time = 0;
  // Gives even an unchanged record a new revision, which makes it the newest of its subject.
  bool renew = false;
};
Stamp stamp_now(std::string owner);

struct Written {
  Count changed = 0;
  Count revision = 0;
};

using Deadline = std::chrono::steady_clock::time_point;

// How far a node has got with its hub.
struct SyncPlace {
  // Stands for the hub's database and this node's GPU models. With another, both start again.
  Count pairing = 0;
  // The last revision here that the hub has, and the last there that this node has.
  Count sent = 0;
  Count received = 0;
};

// What a store adds to take part in a fleet. Thread-safe.
class Replica {
 public:
  virtual ~Replica() = default;

  // Takes published records from another store, where they are newer than its own. A `place` is
  // saved in the same transaction.
  virtual Result<Written> merge(std::span<const Record> records,
                                const std::optional<SyncPlace>& place) = 0;
  virtual Result<SyncPlace> place() = 0;
  // Random. It changes when the database is replaced, or may have lost commits.
  virtual Result<Count> identity() = 0;
  // As wait_for_change, for the revision of the newest published choice or spec.
  virtual Result<Count> wait_for_parameters(Count seen, Deadline deadline) = 0;

  virtual Result<> note_node(const Node& node) = 0;
  virtual Result<std::vector<Node>> nodes() = 0;
};

// Records in order of revision; each change takes the next one. Thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  // Gives `take` one match at a time, and returns whether the query's limits left any out.
  virtual Result<bool> scan(const Query& query, const std::function<void(Record&&)>& take) = 0;
  Result<std::vector<Record>> find(const Query& query);
  // Of about kPageBytes at most.
  Result<RecordPage> page(Query query);
  // One page of what changed after the revision `seen`, up to `newest`.
  Result<Changes> changes(Query query, Count seen, Count newest);
  virtual Result<Count> count(const Query& query) = 0;
  virtual Result<Count> revision() = 0;
  // Returns the newest revision once it is past `seen`, or at the deadline.
  virtual Result<Count> wait_for_change(Count seen, Deadline deadline) = 0;
  // Ends every wait, now and later, so that a daemon can stop.
  virtual void stop_waiting() {}

  // Each is one durable transaction. The records have their keys.
  virtual Result<Written> put(std::span<const Record> records, const Stamp& stamp) = 0;
  virtual Result<Written> remove(std::span<const std::string> keys, const Stamp& stamp) = 0;

  // Null for a store that cannot be synchronised.
  virtual Replica* replica() { return nullptr; }
};

}  // namespace gpuprobe
