#pragma once

#include <gpuprobe/types/code_traits.hpp>

namespace gpuprobe {

// Reads a kernel's .text section. Absent for architectures whose encoding is not known.
std::optional<CodeTraits> read_traits(std::string_view code, int sm);

}  // namespace gpuprobe
