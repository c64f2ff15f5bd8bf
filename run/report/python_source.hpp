#pragma once

#include <string_view>

namespace gpuprobe {

// Whether a file in a Python traceback is the user's own: not an installed package, the standard
// library, or code that a compiler wrote.
constexpr bool is_users_python(std::string_view file) {
  for (const char* foreign : {"-packages/", "/lib/python3", "/lib64/python3", "/gpuprobe-run-"}) {
    if (file.find(foreign) != file.npos) return false;
  }
  return !file.starts_with('<') || file == "<string>";
}

}  // namespace gpuprobe
