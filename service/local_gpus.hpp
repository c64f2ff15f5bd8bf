#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/device.hpp>
#include <memory>

namespace gpuprobe {

// Profiles are large and never change, so requests share them.
using Gpu = std::shared_ptr<const Profile>;

struct ProbeOutcome {
  // Without their free memory, which changes too quickly to judge a launch by.
  std::vector<Gpu> gpus;
  std::vector<std::optional<Bytes>> free_memory;
  std::optional<std::string> error;

  static std::shared_ptr<const ProbeOutcome> of(Result<std::vector<Profile>> probed);
};

// This machine's GPUs. Thread-safe.
class LocalGpus {
 public:
  virtual ~LocalGpus() = default;
  virtual std::shared_ptr<const ProbeOutcome> latest() = 0;
  // Whether latest() would return without waiting.
  virtual bool is_probed() { return false; }
  // Called when someone lists the GPUs, so that a daemon can probe them again.
  virtual void refresh_soon() {}
};

// Probes in this process, when first asked, and gives up on a driver that hangs.
std::unique_ptr<LocalGpus> probe_in_process();

// GPUPROBE_NODE, or the host name.
std::string node_name();

}  // namespace gpuprobe
