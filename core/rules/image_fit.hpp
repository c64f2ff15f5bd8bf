#pragma once

#include "core/kernel/target.hpp"

namespace gpuprobe {

// The Programming Guide promises no cubin compatibility to or from these.
bool is_tegra(int sm);

// kUnpromised: it may well run, but NVIDIA does not say so.
enum class Fit { kNone, kUnpromised, kRuns };

// Whether an image built for `target` runs on a GPU, given a driver that is new enough.
Fit fit_of(const Target& target, ComputeCapability gpu);

// The driver loads the image of highest rank: a cubin before any PTX, then the newest and most
// specific. 0 for one that does not run.
int rank_of(std::string_view arch, ComputeCapability gpu);

}  // namespace gpuprobe
