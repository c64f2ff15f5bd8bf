#pragma once

#include "core/rules/judgement.hpp"

// The rules, and the limits that they share with the code that repairs and suggests launches.
namespace gpuprobe {

// dimensions.cpp
void check_grid(const Subject& subject, Judgement& judgement);
void check_block(const Subject& subject, Judgement& judgement);
// The nearest block that the device, the kernel's bounds and its registers all allow.
Dim3 fitted_block(const Subject& subject);

// registers.cpp
void check_registers(const Subject& subject, Judgement& judgement);

// shared_memory.cpp
void check_shared_memory(const Subject& subject, Judgement& judgement);
// The dynamic shared memory that a launch may use without opting in, and after opting in.
std::optional<Bytes> default_dynamic_shared(const Profile& gpu, const Kernel& kernel);
std::optional<Bytes> max_dynamic_shared(const Profile& gpu, const Kernel& kernel);

// residency.cpp
void check_cooperative(const Subject& subject, Judgement& judgement);
// As cudaOccupancyMaxActiveBlocksPerMultiprocessor; absent where it fails or facts are unknown.
std::optional<Count> blocks_per_sm(const Subject& subject);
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

// memory.cpp
void check_parameters(const Subject& subject, Judgement& judgement);
void check_stack(const Subject& subject, Judgement& judgement);
void check_global_memory(const Subject& subject, Judgement& judgement);
// What the driver sets aside for a stack of this size, for every thread that could be resident.
std::optional<Bytes> stack_reserve(const Profile& gpu, Bytes stack);
// What a program can allocate: the free memory if known, else all but a context's share.
std::optional<Bytes> available_memory(const Profile& gpu);

}  // namespace gpuprobe
