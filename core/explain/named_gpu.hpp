#pragma once

#include <gpuprobe/types/device.hpp>

#include "core/explain/log.hpp"

namespace gpuprobe {

// One GPU for each compute capability that the log names: the model, where it gives that.
std::vector<Profile> gpus_named_in(const Log& log);

}  // namespace gpuprobe
