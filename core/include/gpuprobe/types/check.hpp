#pragma once

#include <gpuprobe/types/device.hpp>
#include <gpuprobe/types/kernel.hpp>
#include <gpuprobe/types/verdict.hpp>

namespace gpuprobe {

struct CheckResponse {
  // For each launch in order, one result for each GPU.
  std::vector<CheckResult> results;
  std::string store;
};
GPUPROBE_FIELDS(CheckResponse, results, store)

// Will these launches run?
struct CheckRequest {
  using Response = CheckResponse;
  static constexpr std::string_view kMethod = "Check";

  std::vector<GpuRef> gpus;
  // Every image of the kernels that the launches name. Other names are looked up in the store.
  std::vector<Kernel> kernels;
  std::vector<Launch> launches;
  // The program's CUDA runtime, such as 12040, which decides the error names.
  std::optional<Count> runtime_version;
  // Judges every GPU as if its driver ran at most this CUDA.
  std::optional<Count> cuda_version;
  // Stored kernels come from this build, or from the current build of the program of this name.
  // Absent means the build that was stored last, of those that have the kernel.
  std::optional<std::string> build;
};
GPUPROBE_FIELDS(CheckRequest, gpus, kernels, launches, runtime_version, cuda_version, build)

}  // namespace gpuprobe
