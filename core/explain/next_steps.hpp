#pragma once

#include "core/explain/log.hpp"
#include "core/explain/ranking.hpp"

namespace gpuprobe {

// The commands that would tell whether the likeliest cause is the real one.
std::vector<std::string> next_steps(const Log& log, std::span<const RankedCause> causes);

}  // namespace gpuprobe
