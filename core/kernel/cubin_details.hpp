#pragma once

#include <unordered_map>

#include "core/kernel/cubin_info.hpp"

namespace gpuprobe {

// What only a dry run needs of a cubin's kernels. The cubin must outlive this.
class CubinDetails {
 public:
  static Result<CubinDetails> read(std::string_view cubin);

  // What it was compiled from: 80 for compute_80.
  int virtual_architecture() const { return virtual_architecture_; }
  Result<std::vector<ParameterPlace>> parameters_of(const std::string& kernel) const;

 private:
  std::string_view section_named(const std::string& name) const;

  std::unordered_map<std::string, std::string_view> sections_;
  int virtual_architecture_ = 0;
};

}  // namespace gpuprobe
