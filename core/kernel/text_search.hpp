#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace gpuprobe {

// Sixteen letters, which compare to a letter all at once.
using Letters = unsigned char __attribute__((vector_size(16)));

// The first position from `at` where test(letter, next letter) holds, or npos. The test is given
// Letters, and must be false of NULs. A library's PTX runs to hundreds of megabytes, and this skims
// it several times faster than find_first_of.
template <class Test>
std::size_t find_where(std::string_view text, std::size_t at, Test test) {
  for (; at < text.size(); at += sizeof(Letters)) {
    const char* window = text.data() + at;
    char padded[sizeof(Letters) + 1];
    if (text.size() - at < sizeof padded) {
      std::memset(padded, 0, sizeof padded);
      window = static_cast<char*>(std::memcpy(padded, window, text.size() - at));
    }
    Letters here, next;
    std::memcpy(&here, window, sizeof here);
    std::memcpy(&next, window + 1, sizeof next);
    const auto hits = test(here, next);
    std::uint64_t halves[2];
    std::memcpy(halves, &hits, sizeof halves);
    if ((halves[0] | halves[1]) == 0) continue;
    return at +
           (halves[0] != 0 ? std::countr_zero(halves[0]) : 64 + std::countr_zero(halves[1])) / 8;
  }
  return std::string_view::npos;
}

}  // namespace gpuprobe
