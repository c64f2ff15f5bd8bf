#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/kernel.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/kernel/read_options.hpp"

namespace gpuprobe::dry {

// Reads a cubin or PTX.
Result<std::vector<Kernel>> read_image(std::string_view image, const ReadOptions& options);

// Finds the kernels of one cubin or PTX by name. Most programs use few of a module's kernels, and
// those are read one by one. But each takes a pass over the image, so after a few dozen it reads
// all.
class KernelFinder {
 public:
  // `image` is the same in every call. The answer is empty if it has no such kernel.
  Result<std::vector<Kernel>> find(std::string_view image, const std::string& name);

 private:
  Count searches_ = 0;
  std::optional<std::unordered_map<std::string, std::vector<Kernel>>> all_;
};

}  // namespace gpuprobe::dry
