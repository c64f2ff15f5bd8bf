#pragma once

#include "run/guard/calls.hpp"

namespace gpuprobe {

// Absent unless the function launches a kernel or makes a graph node of one. `name` is CUPTI's.
std::optional<Hooks> launch_hooks(std::string_view name);

// The stream that a call means by `stream`, which for 0 depends on how the program was compiled.
CUstream stream_meant(const cupti::Call& call, CUstream stream);

}  // namespace gpuprobe
