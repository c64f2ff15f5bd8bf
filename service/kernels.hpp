#pragma once

#include "core/kernel/index.hpp"
#include "core/rules/image.hpp"
#include "service/stored_kernels.hpp"

namespace gpuprobe {

// Finds the kernels that one request names: among those that it carries, else in the store.
// What it returns lasts as long as it does.
class KernelFinder {
 public:
  KernelFinder(const Call& call, std::span<const Kernel> given,
               std::optional<std::string> build = {})
      : stored_(call, std::move(build)), given_(given) {}

  // Finds the stored kernels of all the launches at once, which is quicker than one by one.
  Result<> expect(std::span<const Launch> launches);
  // An empty name means the request's only kernel.
  Result<Images> find(const std::string& name);
  // The build that a name was found in, once it has been.
  const std::optional<std::string>& build_of(const std::string& name) {
    return found_.at(name).build;
  }

 private:
  Result<StoredKernel> look_up(const std::string& name);
  Result<Images> keep(const std::string& name, StoredKernel kernel);

  StoredKernels stored_;
  std::span<const Kernel> given_;
  std::optional<KernelIndex> index_;
  std::unordered_map<std::string, StoredKernel> found_;
};

}  // namespace gpuprobe
