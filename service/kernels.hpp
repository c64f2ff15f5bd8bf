#pragma once

#include <deque>

#include "core/kernel/index.hpp"
#include "core/rules/image.hpp"
#include "service/call.hpp"

namespace gpuprobe {

// Finds the kernels that one request names: among those that it carries, else in the store.
// What it returns lasts as long as it does.
class KernelFinder {
 public:
  KernelFinder(const Call& call, std::span<const Kernel> given) : call_(call), given_(given) {}

  // An empty name means the request's only kernel.
  Result<Images> find(const std::string& name);

 private:
  Result<KernelIndex::Group> look_up(const std::string& name);
  Result<KernelIndex::Group> look_up_stored(const std::string& name);

  const Call& call_;
  std::span<const Kernel> given_;
  std::optional<KernelIndex> index_;
  std::deque<std::vector<Kernel>> stored_;
  std::unordered_map<std::string, KernelIndex::Group> found_;
};

}  // namespace gpuprobe
