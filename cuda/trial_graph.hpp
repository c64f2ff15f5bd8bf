#pragma once

#include <gpuprobe/types/kernel.hpp>

#include "cuda/driver.hpp"

namespace gpuprobe {

// Adds what no attribute tells of a loaded kernel, such as the .reqntid that Triton uses, by asking
// a graph to take trial launches. Nothing runs.
Result<> add_hidden_demands(CUfunction function, Kernel& kernel);

// A trial has no dependencies, and gives its parameters' address for them. The guard, in another
// library, tells it from the program's own launches by that.
inline bool is_trial_node(const void* dependencies, const void* parameters) {
  return dependencies == parameters;
}

}  // namespace gpuprobe
