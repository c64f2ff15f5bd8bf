#pragma once

#include <cuda.h>

#include <string_view>

namespace gpuprobe {

// The buffer that holds all of a launch's arguments, from the keys and values that cuLaunchKernel
// takes as `extra`. Empty if they name none.
inline std::string_view parameter_buffer(void** extra) {
  const char* buffer = nullptr;
  const std::size_t* size = nullptr;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = static_cast<const std::size_t*>(extra[1]);
  }
  return buffer != nullptr && size != nullptr ? std::string_view(buffer, *size) : "";
}

}  // namespace gpuprobe
