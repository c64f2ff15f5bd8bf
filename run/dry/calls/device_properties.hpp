#pragma once

#include "run/dry/gpu/card.hpp"

namespace gpuprobe::dry {

// Fills in a cudaDeviceProp as the runtime of this major version lays it out. A build has the
// header of only one of them.
void write_device_properties(const Card& card, int runtime_major, char* properties);

}  // namespace gpuprobe::dry
