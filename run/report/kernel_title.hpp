#pragma once

#include "core/base/text.hpp"
#include "core/kernel/index.hpp"

namespace gpuprobe {

// The kernel's name as a report gives it, short enough to print.
inline std::string kernel_title(const Kernel& kernel) {
  constexpr std::size_t kLongest = 200;
  const std::string_view name = short_name(kernel);
  if (name.empty()) return "an unnamed kernel";
  return cat(name.substr(0, kLongest), name.size() > kLongest ? "..." : "");
}

}  // namespace gpuprobe
