#pragma once

#include <unistd.h>

#include <array>
#include <system_error>

#include "core/base/hash.hpp"

namespace gpuprobe {

// 16 random hexadecimal digits. Unlike a process id, it differs between hosts too.
inline std::string random_word() {
  // A library that links Debian 12's std::random_device statically would need glibc 2.36.
  std::array<char, 8> bits{};
  if (getentropy(bits.data(), bits.size()) != 0)
    throw std::system_error(errno, std::system_category(), "getentropy");
  return to_hex({bits.data(), bits.size()});
}

}  // namespace gpuprobe
