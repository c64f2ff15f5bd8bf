#pragma once

#include <string_view>

namespace gpuprobe::http {

// A file of the dashboard, built into the program.
struct Asset {
  std::string_view path;
  std::string_view type;
  const char* text;
};

// Null if there is none at this path.
const Asset* find_asset(std::string_view path);

}  // namespace gpuprobe::http
