#pragma once

#include "run/guard/guard.hpp"

namespace gpuprobe {

// Judges the launch before the driver sees it, and repairs it if asked to.
void before_launch(Guard& guard, const cupti::Call& call, CallState& state,
                   const LaunchCall& launch);

// Reports what was found, now that the driver's answer can confirm it.
void after_launch(Guard& guard, const cupti::Call& call, CallState& state);

// The driver has refused to let a function have this much dynamic shared memory.
void opt_in_refused(Guard& guard, const cupti::Call& call, CallState& state, void* handle,
                    Bytes bytes);

}  // namespace gpuprobe
