#pragma once

#include <cuda.h>

#include <gpuprobe/types/basic.hpp>
#include <utility>

namespace gpuprobe {

// The values that a program has set with cudaFuncSetAttribute and its like, for one kernel. The
// guard follows those calls so that it need not ask the driver. Not thread-safe.
class KernelAttributes {
 public:
  // A value on a CUkernel holds on its device. Each returns whether the value has changed.
  bool set_on_kernel(CUdevice device, int attribute, int value) {
    return set(on_kernel_, {device, attribute}, value);
  }
  // A value on a CUfunction holds in its context, and hides the kernel's.
  bool set_on_function(std::uint32_t context, int attribute, int value) {
    return set(on_function_, {context, attribute}, value);
  }

  std::optional<int> get(CUdevice device, std::uint32_t context, int attribute) const {
    if (const auto own = on_function_.find({context, attribute}); own != on_function_.end()) {
      return own->second;
    }
    const auto found = on_kernel_.find({device, attribute});
    return found == on_kernel_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  // By device or context, and attribute.
  using Table = std::map<std::pair<Count, int>, int>;

  static bool set(Table& table, Table::key_type key, int value) {
    const auto [entry, is_new] = table.try_emplace(key, value);
    return std::exchange(entry->second, value) != value || is_new;
  }

  Table on_kernel_;
  Table on_function_;
};

}  // namespace gpuprobe
