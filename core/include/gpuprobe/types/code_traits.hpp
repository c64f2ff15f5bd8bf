#pragma once

#include <gpuprobe/types/basic.hpp>

namespace gpuprobe {

// What a kernel's machine code tells of its cost.
struct CodeTraits {
  Count instructions = 0;
};
GPUPROBE_FIELDS(CodeTraits, instructions)

}  // namespace gpuprobe
