#pragma once

#include "core/device/listing.hpp"

namespace gpuprobe {

// What `show --json` prints for two GPUs.
struct GpuComparison {
  std::vector<Profile> devices;
  // The facts that differ, or are known of only one.
  std::vector<std::string> differences;
};
GPUPROBE_FIELDS(GpuComparison, devices, differences)

// The GPUs in the output of `gpuprobe doctor`, `devices --json` or `show --json`, or else in any
// listing that read_listing takes. They count as imported, whoever probed them.
Result<std::vector<Profile>> read_pasted(std::string_view text);

}  // namespace gpuprobe
