#pragma once

#include <gpuprobe/types/kernel.hpp>

#include "cuda/driver.hpp"

namespace gpuprobe {

// Finds the demands of a loaded kernel that no attribute shows, such as the .reqntid that Triton
// uses. It adds trial launches to a graph, and sees which the driver refuses. Nothing runs.
Result<> add_hidden_demands(CUfunction function, Kernel& kernel);

// A trial node has no dependencies, so that argument is free to mark it: it holds the address of
// the node's parameters. The guard uses the mark to tell trials from the program's own launches.
inline bool is_trial_node(const void* dependencies, const void* parameters) {
  return dependencies == parameters;
}

}  // namespace gpuprobe
