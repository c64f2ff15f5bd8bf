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
  // Choices for any build of the kernel with this name.
  std::optional<std::string> kernel_name;
  // Part of the title, in any case.
  std::string search;
  std::vector<std::string> keys;
  // Sees the published records and its own.
  std::string viewer;
  std::optional<Count> after_revision;
  std::optional<Count> before_revision;
  bool with_deleted = false;
  // The store may leave out all but the newest record of each subject.
  bool without_history = false;
  // Only the launches that failed, were repaired or have a finding.
  bool only_flagged = false;
  bool newest_first = false;
  std::optional<Count> limit;
  // No more is taken once the stored bodies pass this.
  std::optional<Bytes> most_bytes;
  // Of a spec's measurements on one GPU, size and build, the store may leave out all but this many
  // of the fastest, and the latest. It does not go with the limits above.
  std::optional<Count> fastest;
};

// A record without its body, which is quick to read however large that is.
struct RecordHead {
  std::string key;
  std::string owner;
  std::string subject;
  Count written_at = 0;
  std::string title;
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

// The most that one page of an answer carries. It is well within the limit on a message.
constexpr Bytes kPageBytes = Bytes{32} << 20;

// Who writes, where and when.
struct Stamp {
  std::string owner;
  std::string origin;
  Count time = 0;
  // Writes a record even if it has not changed, which makes it the newest of its subject.
  bool renew = false;
  std::string author;
  // Absent for a write that the history leaves out, such as a probe's.
  std::optional<Action> action;
  // As in PutRequest.
  bool from_run = false;
};
Stamp stamp_now(std::string owner);

struct Written {
  Count changed = 0;
  Count revision = 0;
  // Absent if the history gained nothing.
  std::optional<Change> change;
};

struct Undone {
  Written written;
  // The change that was taken back.
  Change change;
  // How many of its records have changed again since and were kept, and the first 100 in words.
  Count kept = 0;
  std::vector<std::string> named;
};

// The reads and writes of one transaction. While it is open, read nothing through the store itself,
// which may be waiting for this transaction to end.
class Transaction {
 public:
  virtual ~Transaction() = default;

  // What it writes gets the revisions after this one.
  virtual Count first_revision() const = 0;
  virtual Result<std::vector<Record>> find(const Query& query) = 0;
  // The records have their keys. One with a `written_at` keeps that and its author. One whose body
  // is already stored is left alone, unless `renew` is set.
  virtual Result<> put(std::span<const Record> records, bool renew = false) = 0;
  virtual Result<> remove(std::span<const std::string> keys) = 0;
};

using Deadline = std::chrono::steady_clock::time_point;

// How far a node has got with its hub.
struct SyncPlace {
  // A hash of the hub's identity and of the GPUs that this node wants choices for. When it changes,
  // the node sends and receives everything again.
  Count pairing = 0;
  // The last revision here that the hub has, and the last there that this node has.
  Count sent = 0;
  Count received = 0;
  // Hosts that share one database each have a place of their own. Otherwise it is empty.
  std::string host;
};

// One run of a node's daemon, from its start to its stop. A node of version 0.1.0 tells of none.
struct DaemonRun {
  std::string id;
  // By the hub's clock.
  Count started = 0;
};

// What a store adds to take part in a fleet. Thread-safe.
class Replica {
 public:
  virtual ~Replica() = default;

  // Takes published records from another store, where they are newer than its own. A `place` is
  // saved in the same transaction.
  virtual Result<Written> merge(std::span<const Record> records,
                                const std::optional<SyncPlace>& place) = 0;
  virtual Result<SyncPlace> place(const std::string& host) = 0;
  // A random number that changes when the database is replaced, or may have lost commits.
  virtual Result<Count> identity() = 0;
  // As wait_for_change, for the revision of the newest published choice or spec.
  virtual Result<Count> wait_for_parameters(Count seen, Deadline deadline) = 0;

  // The GPUs that the published choices are for, in lower case.
  virtual Result<std::vector<std::string>> gpus_of_choices() = 0;

  virtual Result<> note_node(const Node& node, const DaemonRun& run) = 0;
  virtual Result<std::vector<Node>> nodes() = 0;
};

// Records in order of revision; each change takes the next one. Thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  // Gives `take` one match at a time, and returns whether the query's limits left any out.
  virtual Result<bool> scan(const Query& query, const std::function<void(Record&&)>& take) = 0;
  Result<std::vector<Record>> find(const Query& query);
  // In order of revision.
  virtual Result<std::vector<RecordHead>> heads(const Query& query) = 0;
  // As find, but it stops once the bodies pass kPageBytes.
  Result<RecordPage> page(Query query);
  // One page of what changed after the revision `seen`, up to `newest`.
  Result<Changes> changes(Query query, Count seen, Count newest);
  virtual Result<Count> count(const Query& query) = 0;
  virtual Result<Count> revision() = 0;
  // Returns the newest revision once it is past `seen`, or at the deadline.
  virtual Result<Count> wait_for_change(Count seen, Deadline deadline) = 0;
  // Ends every wait, now and later, so that a daemon can stop.
  virtual void stop_waiting() {}

  // Runs `changes` as one durable transaction. It is run again if the connection was lost.
  virtual Result<Written> write(const Stamp& stamp,
                                const std::function<Result<>(Transaction&)>& changes) = 0;
  Result<Written> put(std::span<const Record> records, const Stamp& stamp);
  Result<Written> remove(std::span<const std::string> keys, const Stamp& stamp);

  // The newest changes to an owner's records, of those with an id below `before`.
  virtual Result<std::vector<Change>> history(const std::string& owner, Count before,
                                              Count limit) = 0;
  // As UndoRequest describes.
  virtual Result<Undone> undo(std::optional<Count> change, const Stamp& stamp,
                              const std::string& request_id) = 0;

  // Null for a store that cannot be synchronised.
  virtual Replica* replica() { return nullptr; }
};

}  // namespace gpuprobe
