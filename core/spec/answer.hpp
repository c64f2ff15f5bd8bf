#pragma once

#include "core/spec/solver.hpp"

// Turns what the solver found into what a person can act on.
namespace gpuprobe {

// These values on this GPU, with their verdict and opt-in.
Result<FitResult> answer_with(const CompiledSpec& spec, FitTarget& target, const Point& point,
                              Basis basis);

// The target's best point, and what stops each of its values from growing.
Result<FitResult> answer_with_best(const CompiledSpec& spec, FitTarget& target, Solver& solver);

// Why nothing fits: the candidate that comes closest, and the limits that it breaks.
Result<FitResult> answer_with_miss(const CompiledSpec& spec, FitTarget& target,
                                   std::span<const Point> candidates);

}  // namespace gpuprobe
