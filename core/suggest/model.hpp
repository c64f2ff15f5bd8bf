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
  // What the block's shape costs each warp, as memory_time() gives it. 0 in one dimension.
  double memory_time = 0;
};

// Comparable between the candidates of one problem; lower is better. Never allocates.
double estimate_time(const Profile& gpu, const Kernel& kernel, const Candidate& candidate);
// The same for a kernel that loops over its elements, in a grid that fills the GPU at most once.
double estimate_grid_stride(const Profile& gpu, const Kernel& kernel, const Candidate& candidate);

}  // namespace gpuprobe
