#pragma once

#include <gpuprobe/types/device.hpp>
#include <gpuprobe/types/kernel.hpp>

namespace gpuprobe {

// Stands in where a GPU's count is unknown.
constexpr Count kTypicalMultiprocessors = 64;

// A launch that the rules accept, with one thread for each element.
struct Candidate {
  Threads block;
  Count blocks_per_sm;
  Count elements;
};

// Comparable between the candidates of one problem; lower is better. Never allocates.
double estimate_time(const Profile& gpu, const Kernel& kernel, const Candidate& candidate);

}  // namespace gpuprobe
