#pragma once

#include <span>

#include "core/kernel/ptx_syntax.hpp"

namespace gpuprobe::ptx {

// The alignment that a kernel needs of each pointer parameter, in parameter order.
// An access counts if only bounds checks can keep it from running. One behind any other test, such
// as of the pointer's alignment or of a flag, counts only as far as the other path needs it too.
std::vector<PointerNeed> pointer_needs(std::string_view body,
                                       std::span<const Declaration> parameters);

}  // namespace gpuprobe::ptx
