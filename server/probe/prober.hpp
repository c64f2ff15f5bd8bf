#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "io/file.hpp"
#include "service/local_gpus.hpp"
#include "service/store/store.hpp"

namespace gpuprobe {

// Keeps this machine's GPUs up to date, and each one's history in the store. Thread-safe.
class Prober : public LocalGpus {
 public:
  struct Plan {
    std::chrono::seconds interval;
    std::chrono::seconds timeout;
    std::optional<std::string> labels_file;
    // So that a hub lists them again after the node was retired, or a card was lent to another.
    bool renew_at_start = false;
  };

  Prober(std::shared_ptr<Store> store, Plan plan);
  ~Prober() override { stop(); }

  // Waits a little for the first probe, and for it to be stored.
  std::shared_ptr<const ProbeOutcome> latest() override;
  bool is_probed() override { return settled_; }
  void refresh_soon() override;
  void probe_now();
  void stop();

 private:
  using Clock = std::chrono::steady_clock;

  void loop();

  const std::shared_ptr<Store> store_;
  const Plan plan_;
  const Descriptor interrupt_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<const ProbeOutcome> outcome_;
  Clock::time_point probed_at_ = Clock::now();
  // The first probe has ended, and so has the attempt to store it.
  std::atomic<bool> settled_ = false;
  bool wanted_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace gpuprobe
