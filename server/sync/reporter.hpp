#pragma once

#include <gpuprobe/types/sync.hpp>
#include <mutex>

#include "io/random_word.hpp"
#include "service/local_gpus.hpp"
#include "service/store/store.hpp"

namespace gpuprobe {

// Makes the reports from which a hub knows this machine and its health. Thread-safe.
class NodeReporter {
 public:
  NodeReporter(Store& store, LocalGpus& local) : store_(store), local_(local) {}

  Result<NodeReport> report();

 private:
  Store& store_;
  LocalGpus& local_;
  const std::string run_ = random_word();
  const Deadline started_ = Deadline::clock::now();
  std::mutex mutex_;
  // From the last probe that worked, which may have been before this daemon started.
  std::optional<std::vector<std::string>> gpus_;
};

}  // namespace gpuprobe
