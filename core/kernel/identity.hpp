#pragma once

#include <gpuprobe/types/kernel.hpp>

namespace gpuprobe {

// A kernel's id, from its name, resources and `code`: the hashes of all the code that it can run.
// It leaves out a target's suffix, which a loaded cubin does not always show.
std::string identify(const Kernel& kernel, int sm, std::string_view code);

}  // namespace gpuprobe
