#pragma once

#include <gpuprobe/gpuprobe.h>

#include <gpuprobe/types/kernel.hpp>

namespace gpuprobe {

// Finds a loaded kernel in the file that it came from, to learn its id and what the driver does not
// report. It gives nothing unless exactly one kernel there has the same name, target and resources.
std::optional<Kernel> identify(const gpuprobe_function& origin, const Kernel& loaded);

}  // namespace gpuprobe
