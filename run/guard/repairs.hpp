#pragma once

#include "run/guard/guard.hpp"

namespace gpuprobe {

// Raises the shared-memory opt-in and the stack limit where the launch needs them, and reports
// each. Returns what it did.
std::optional<Finding> repair_launch(Guard& guard, Context& context, Function& function,
                                     LaunchShape& shape);

}  // namespace gpuprobe
