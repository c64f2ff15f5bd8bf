#pragma once

#include <gpuprobe/types/check.hpp>

#include "core/kernel/index.hpp"
#include "core/kernel/package.hpp"
#include "core/rules/modules.hpp"

namespace gpuprobe {

// What a kernel's result means for its package.
struct PackageKernel {
  Images images;
  // An image of the module that decided the result.
  const Kernel* decided_by = nullptr;
  CheckResult result;
  // It does not load, but its library has other kernels for this GPU and chooses those.
  bool passed_over = false;
};

struct PackageVerdict {
  Verdict verdict = Verdict::kOk;
  // Empty if it is ok, or was not built for the GPU at all.
  std::string why;
  std::string fix;
  // The same kernels in the same order for every GPU.
  std::vector<PackageKernel> kernels;
};

// Tells a library that chooses its kernels by architecture from a build that left one out.
// It points into the package, which must outlive it.
class PackageJudge {
 public:
  explicit PackageJudge(const Package& package);

  // The newest toolkit that built its code, apart from NVIDIA's libraries that it bundles.
  std::optional<Count> cuda() const { return cuda_; }
  PackageVerdict on(const Profile& gpu) const;
  // The architectures on which it is ok, given a new enough driver. Jetsons are left out.
  std::vector<ComputeCapability> covers() const;

 private:
  // One kernel of one file, or one sample.
  struct Entry {
    const CodeFile* file = nullptr;
    KernelIndex::Group images;
  };

  const Package& package_;
  std::vector<Entry> entries_;
  std::optional<Count> cuda_;
};

// "6.1, 7.5 to 9.0", for the result of covers().
std::string coverage_text(std::span<const ComputeCapability> covers);

}  // namespace gpuprobe
