#pragma once

#include <gpuprobe/types/choice.hpp>
#include <gpuprobe/types/device.hpp>
#include <gpuprobe/types/kernel.hpp>

namespace gpuprobe {

// A kernel's free parameters and what they cost.
struct Spec {
  std::string name;
};
GPUPROBE_FIELDS(Spec, name)

}  // namespace gpuprobe
