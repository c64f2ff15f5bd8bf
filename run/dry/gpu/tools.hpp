#pragma once

#include <string>
#include <vector>

namespace gpuprobe::dry {

// Runs one of the toolchain's programs outside the dry run, and returns all that it printed. Its
// status is not to be had, since the program that we are in may reap every child.
std::string output_of(std::vector<std::string> command);

}  // namespace gpuprobe::dry
