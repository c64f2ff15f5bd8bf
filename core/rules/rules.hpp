#pragma once

#include "core/base/numbers.hpp"
#include "core/rules/judgement.hpp"
#include "core/rules/memory_account.hpp"

// The rules, and the limits that they share with the code that repairs and suggests launches.
namespace gpuprobe {

// dimensions.cpp
void check_grid(const Subject& subject, Judgement& judgement);
void check_block(const Subject& subject, Judgement& judgement);
// The nearest block that the device, the kernel's bounds and its registers all allow.
Dim3 fitted_block(const Subject& subject);

// The blocks that one step of the kernel's grid stands for.
inline Dim3 grid_step(const Kernel& kernel) {
  return kernel.grid_counts_clusters && kernel.cluster && volume(*kernel.cluster) > 0
             ? *kernel.cluster
             : Dim3{};
}
// The largest grid that is sure to be taken. The driver of CUDA 13.0 multiplies a grid of clusters
// by the cluster twice before it compares, except in a graph.
inline Dim3 sure_max_grid(Dim3 most, const Kernel& kernel) {
  const Dim3 step = grid_step(kernel);
  for (int axis = 0; axis < 3; ++axis) most[axis] = most[axis] / step[axis] / step[axis];
  return most;
}

// registers.cpp
void check_registers(const Subject& subject, Judgement& judgement);

// shared_memory.cpp
void check_shared_memory(const Subject& subject, Judgement& judgement);
// The dynamic shared memory that a launch may use without opting in, and after opting in.
std::optional<Bytes> default_dynamic_shared(const Profile& gpu, const Kernel& kernel);
std::optional<Bytes> max_dynamic_shared(const Profile& gpu, const Kernel& kernel);
// Whether the static shared memory alone is over the default, as targets like sm_90a allow.
inline bool has_large_static(const Profile& gpu, const Kernel& kernel) {
  return kernel.static_shared.value_or(0) > gpu.shared_per_block.value_or(kUnbounded);
}

// residency.cpp
void check_cooperative(const Subject& subject, Judgement& judgement);
// As cudaOccupancyMaxActiveBlocksPerMultiprocessor; absent where it fails or facts are unknown.
std::optional<Count> blocks_per_sm(const Subject& subject);
// PTX may use all 16 that a block can name. A kernel that was only described is taken to use one.
inline Count barriers_at_worst(const Kernel& kernel) {
  return kernel.barriers.value_or(kernel.image == ImageKind::kPtx ? 16 : 1);
}
// How many blocks of a cooperative launch in clusters are sure to fit. A multiprocessor holds at
// most 8 of them, and some stay unused, by a layout that no attribute reports.
constexpr Count sure_clustered_blocks(Count blocks_per_sm, Count multiprocessors,
                                      Count cluster_size) {
  return cluster_size > kPortableClusterSize
             ? 0
             : std::min<Count>(blocks_per_sm, 8) * multiprocessors / 2;
}

// cluster.cpp
void check_cluster(const Subject& subject, Judgement& judgement);
// The launch's cluster, or else the kernel's, or null. The driver takes 0 x 0 x 0 for none.
inline const Dim3* cluster_of(const Kernel& kernel, const Launch& launch) {
  if (launch.cluster && *launch.cluster != Dim3{0, 0, 0}) return &*launch.cluster;
  return kernel.cluster ? &*kernel.cluster : nullptr;
}

// memory.cpp
void check_parameters(const Subject& subject, Judgement& judgement);
void check_stack(const Subject& subject, Judgement& judgement);
void check_global_memory(const Subject& subject, Judgement& judgement);

}  // namespace gpuprobe
