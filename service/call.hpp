#pragma once

#include "service/api.hpp"
#include "service/local_gpus.hpp"
#include "service/store/store.hpp"

namespace gpuprobe {

struct Caller {
  Role role = Role::kAnonymous;
  // Whose records it reads and writes. Empty for a caller whose writes are published to all.
  std::string owner;
};

// Says how a daemon stands with its hub. It is empty where there is no hub.
using SyncReporter = std::function<Result<SyncStatus>()>;

// What a handler works with.
struct Call {
  const Caller& caller;
  Store& store;
  LocalGpus& local;
  const std::string& store_name;
  const SyncReporter& sync_status;

  // The records that the caller can see: the published ones first, then its own.
  Result<std::vector<Record>> find(Query query) const;
  // The one with this key, where the caller's own hides a published one.
  Result<std::optional<Record>> find_key(const std::string& key) const;
  // For a write by this caller. `author` is the name that the request gives.
  Result<Stamp> stamp(Action action, const std::string& author) const;
};

}  // namespace gpuprobe
