#pragma once

#include "run/guard/guard.hpp"

namespace gpuprobe {

// What the guard does about a CUDA function, besides reporting its failure.
struct Hooks {
  void (*after)(Guard&, const cupti::Call&, CallState&) = nullptr;
  // For the driver's launches, which are judged on entry. Absent when the call makes none.
  std::optional<LaunchCall> (*read_launch)(const cupti::Call&) = nullptr;
  // `after` has nothing to do for a launch that has settled and succeeds.
  bool is_launch = false;
};

// Absent for a function that the guard need not hear of. `name` is CUPTI's.
std::optional<Hooks> hooks_for(std::string_view name, const GuardSettings& settings);

}  // namespace gpuprobe
