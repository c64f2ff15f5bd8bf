#pragma once

#include <gpuprobe/types/units.hpp>

namespace gpuprobe {

// Memory that a launch hands to its kernel.
struct Pointer {
  std::string name;
  // Its low bits are enough.
  std::int64_t address = 0;
  // The element type, such as "float4".
  std::string type;
  // Bytes from one row to the next.
  std::optional<Bytes> pitch;
  // It backs a texture.
  bool texture = false;
  // Which of the kernel's parameters it is, from 0, to hold it to what the kernel's code needs.
  std::optional<Count> parameter;
};
GPUPROBE_FIELDS(Pointer, name, address, type, pitch, texture, parameter)

}  // namespace gpuprobe
