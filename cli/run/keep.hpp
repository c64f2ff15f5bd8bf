#pragma once

#include "run/launcher/guarded_run.hpp"

namespace gpuprobe {

// A line for each distinct launch, as `check --launches` reads them.
std::string launch_lines(const GuardedRun& run);

}  // namespace gpuprobe
