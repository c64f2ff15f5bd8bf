#pragma once

#include <gpuprobe/types/occupancy.hpp>

namespace gpuprobe {

// The launch's occupancy, what limits it, and how it changes with each resource. Dynamic shared
// memory is taken to be opted into. Only the GPU's name is set where a needed fact is unknown.
OccupancyResult occupancy_curves(const Profile& gpu, const Kernel& kernel, Threads block,
                                 Bytes dynamic_shared);

}  // namespace gpuprobe
