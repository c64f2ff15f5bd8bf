#pragma once

#include <gpuprobe/result.hpp>
#include <string_view>

namespace gpuprobe {

// Whether "HOST:PORT" can be reached from this machine only.
bool is_loopback(std::string_view address);

// A credential: one line of at least 16 visible characters. Errors never show the content.
Result<std::string> read_token(const std::string& path);

}  // namespace gpuprobe
