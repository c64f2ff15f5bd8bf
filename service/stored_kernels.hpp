#pragma once

#include <deque>

#include "core/kernel/index.hpp"
#include "service/call.hpp"

namespace gpuprobe {

// Looks up kernels in the store for one request. What it returns lasts as long as it does.
class StoredKernels {
 public:
  explicit StoredKernels(const Call& call) : call_(call) {}

  // By mangled name, id, readable name or glob: for each, the images of the newest build that has
  // it. One call for many names reads the binaries once.
  Result<std::vector<KernelIndex::Group>> find(std::span<const std::string> names);

 private:
  Result<KernelIndex::Group> every_image_of(const std::string& name);
  Result<std::string> mangled_name_of(const std::string& typed) const;
  Result<> keep_newest_builds(std::span<KernelIndex::Group> groups) const;

  const Call& call_;
  std::deque<Kernel> kernels_;
  Count searches_ = 0;
};

}  // namespace gpuprobe
