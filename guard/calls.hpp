#pragma once

#include "guard/guard.hpp"

namespace gpuprobe {

// What the guard does on entry to a CUDA function and on exit, besides reporting its failure.
struct Hooks {
  using Hook = void (*)(Guard&, const cupti::Call&, CallState&);

  Hook before = nullptr;
  Hook after = nullptr;
  // `after` has nothing to do for a launch that has settled and succeeds.
  bool is_launch = false;
};

// Absent for a function that the guard need not hear of. `name` is CUPTI's.
std::optional<Hooks> hooks_for(std::string_view name, const GuardSettings& settings);

}  // namespace gpuprobe
