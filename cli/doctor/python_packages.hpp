#pragma once

#include "cli/doctor/checkup.hpp"

namespace gpuprobe {

// Judges the packages of the active Python environment on the checkup's devices.
void check_python_packages(Checkup& checkup);

}  // namespace gpuprobe
