#pragma once

#include <gpuprobe/gpuprobe.h>

#include <gpuprobe/types/kernel.hpp>

namespace gpuprobe {

// The loaded kernel as its file describes it, with its id and what the driver does not tell.
// Absent unless exactly one kernel there has its name, target and resources.
std::optional<Kernel> identify(const gpuprobe_function& origin, const Kernel& loaded);

}  // namespace gpuprobe
