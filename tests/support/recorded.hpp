#pragma once

#include <gpuprobe/types/check.hpp>

namespace gpuprobe::testing {

// The recorded H100, and its kernels as its driver described them.
Profile h100();
Kernel h100_kernel(std::string_view name);

// Any GPU of an architecture: "8.6".
Profile any_gpu(std::string_view capability);

// One row of h100/launches.tsv.
struct RecordedLaunch {
  Launch launch;
  bool opt_in_refused;
  std::string error;
  std::optional<Count> blocks_per_sm;
};
std::vector<RecordedLaunch> h100_launches();

std::vector<std::string> codes(const CheckResult& result);

}  // namespace gpuprobe::testing
