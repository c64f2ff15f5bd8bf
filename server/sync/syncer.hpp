#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <gpuprobe/types/sync.hpp>
#include <thread>

#include "client/remote/grpc_api.hpp"
#include "service/local_gpus.hpp"
#include "service/store/store.hpp"

namespace gpuprobe {

// Keeps a node and its hub in step, on two threads of its own. The node's store is the queue: what
// the hub has not acknowledged is sent again, however long it was away.
class Syncer {
 public:
  // The store's waits must be stopped before this is destroyed.
  Syncer(Store& store, LocalGpus& local, const std::vector<std::string>& hubs, Endpoint endpoint);
  ~Syncer();

 private:
  void repeat(const char* what, Result<> (Syncer::*step)());
  Result<> send();
  Result<> deliver(std::span<const Record> records);
  Result<> receive();
  Result<SyncResponse> ask(SyncRequest request);
  Result<> pair(const std::vector<std::string>& gpus);
  Result<> advance(const SyncPlace& from, Count SyncPlace::*cursor, Count to,
                   std::span<const Record> records);

  Store& store_;
  Replica& replica_;
  LocalGpus& local_;
  std::deque<GrpcApi> hubs_;
  std::atomic<std::size_t> turn_ = 0;
  // Held while the place is read and written back.
  std::mutex place_mutex_;
  // The GPUs that the pairing was checked for; absent after any failure. The receiving thread's
  // own.
  std::optional<std::vector<std::string>> paired_for_;
  std::mutex mutex_;
  std::condition_variable stopped_;
  bool stopping_ = false;
  std::thread sender_;
  std::thread receiver_;
};

}  // namespace gpuprobe
