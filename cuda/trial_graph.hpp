#pragma once

#include <gpuprobe/types/kernel.hpp>

#include "cuda/driver.hpp"

namespace gpuprobe {

// Adds what no attribute tells of a loaded kernel, such as the .reqntid that Triton uses, by asking
// a graph to take trial launches. Nothing runs.
Result<> add_hidden_demands(CUfunction function, Kernel& kernel);

}  // namespace gpuprobe
