#pragma once

#include "run/guard/calls.hpp"

namespace gpuprobe {

// Absent unless the function launches a kernel or makes a graph node of one. `name` is CUPTI's.
std::optional<Hooks> launch_hooks(std::string_view name);

// Asks the driver for a graph node's launch attributes, and adds them to the launch.
void add_node_attributes(CUcontext context, const void* node, LaunchCall& launch);

// The stream that a call means by `stream`, which for 0 depends on how the program was compiled.
CUstream stream_meant(const cupti::Call& call, CUstream stream);

}  // namespace gpuprobe
