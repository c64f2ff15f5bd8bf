#pragma once

#include <random>

#include "core/base/hash.hpp"

namespace gpuprobe {

// 16 random hexadecimal digits. Unlike a process id, it differs between hosts too.
inline std::string random_word() {
  std::random_device random;
  const unsigned bits[] = {random(), random()};
  return to_hex({reinterpret_cast<const char*>(bits), sizeof bits});
}

}  // namespace gpuprobe
