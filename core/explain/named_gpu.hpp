#pragma once

#include <gpuprobe/types/device.hpp>

#include "core/explain/log.hpp"

namespace gpuprobe {

// The model that the log names, else its compute capability. Absent if it names none, or several.
std::optional<Profile> gpu_named_in(const Log& log);

}  // namespace gpuprobe
