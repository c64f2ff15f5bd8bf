#pragma once

#include <gpuprobe/types/verdict.hpp>

namespace gpuprobe {

// One package on one GPU.
struct PackageResult {
  std::string name;
  std::string version;
  std::string gpu;
  Verdict verdict = Verdict::kUnknown;
  std::string fix;
  std::string why;
  // The CUDA that built it: 12090 for 12.9.
  std::optional<Count> cuda;
  // The architectures that it runs on, given a new enough driver.
  std::vector<ComputeCapability> covers;
};
GPUPROBE_FIELDS(PackageResult, name, version, gpu, verdict, fix, why, cuda, covers)

}  // namespace gpuprobe
