#pragma once

#include "run/guard/calls.hpp"

namespace gpuprobe {

// Absent unless the function takes or frees device memory. `name` is a plain name.
std::optional<Hooks> memory_hooks(std::string_view name);

// A graph node has been added whose parameters are a CUDA_MEM_ALLOC_NODE_PARAMS.
void allocation_node_added(Guard& guard, const cupti::Call& call, CallState& state,
                           const void* parameters);

}  // namespace gpuprobe
