#pragma once

#include <string>
#include <string_view>

namespace gpuprobe {

// Two lower-case digits for each byte.
std::string to_hex(std::string_view bytes);

// 32 hexadecimal digits of XXH3-128. Stored keys hold these, so the function never changes.
std::string hash_of(std::string_view bytes);

}  // namespace gpuprobe
