#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <gpuprobe/types/sync.hpp>
#include <map>
#include <set>
#include <thread>

#include "client/remote/grpc_api.hpp"
#include "server/sync/reporter.hpp"
#include "service/local_gpus.hpp"
#include "service/store/store.hpp"

namespace gpuprobe {

// Keeps a node and its hub in step, on two threads of its own. The node's store is the queue: what
// the hub has not acknowledged is sent again, however long it was away.
class Syncer {
 public:
  // The store's waits must be stopped before this is destroyed. `host` is as in SyncPlace.
  Syncer(Store& store, std::string host, LocalGpus& local, const std::vector<std::string>& hubs,
         Endpoint endpoint);
  ~Syncer();

  Result<SyncStatus> status();

 private:
  // Runs `step` until the daemon stops, with growing pauses while it fails.
  void repeat(const char* what, Result<> (Syncer::*step)());
  Result<> send();
  Result<> report_changed_health();
  Result<> deliver(std::size_t turn, std::span<const Record> records);
  Result<> receive();
  Result<std::vector<std::string>> wanted_gpus();
  // Asks the hub whose turn this is. After a failure it is the next hub's turn.
  Result<SyncResponse> ask(std::size_t turn, SyncRequest request);
  Result<> pair(const std::vector<std::string>& gpus);
  // Moves one cursor of the stored place, and stores `records` in the same transaction.
  Result<> advance(const SyncPlace& from, Count SyncPlace::*cursor, Count to,
                   std::span<const Record> records);

  Store& store_;
  Replica& replica_;
  const std::string host_;
  LocalGpus& local_;
  NodeReporter reporter_;
  // The probe whose outcome the hub has. Only the sender uses it.
  std::shared_ptr<const ProbeOutcome> reported_;
  std::deque<GrpcApi> hubs_;
  std::atomic<std::size_t> turn_ = 0;
  // Held while the place is read and written back.
  std::mutex place_mutex_;
  // The GPUs that pair() last ran for, or absent after a failure. Only the receiver uses it.
  std::optional<std::vector<std::string>> paired_for_;
  // The GPUs that this node has choices for, and whether the store has been read for them.
  // place_mutex_ guards both.
  std::set<std::string> gpus_of_choices_;
  bool has_read_gpus_ = false;
  // Guards the members from here to `stopping_`.
  std::mutex mutex_;
  std::optional<Count> last_answer_;
  // Why each thread is failing, by what it does.
  std::map<std::string, std::string> errors_;
  std::condition_variable stopped_;
  bool stopping_ = false;
  std::thread sender_;
  std::thread receiver_;
};

}  // namespace gpuprobe
