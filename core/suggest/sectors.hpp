#pragma once

#include <gpuprobe/types/kernel.hpp>

// What a block's shape costs, by the memory that its warps touch.
namespace gpuprobe {

// Whether the kernel's code was read, and shows how its addresses follow the threads.
bool has_access_patterns(const Kernel& kernel);
// False if the code shows that no address depends on threadIdx along this axis.
bool may_use_axis(const Kernel& kernel, int axis);

// The nanoseconds of a multiprocessor that each warp's accesses take in a block of this shape.
double memory_time(const Kernel& kernel, const Dim3& block);

// The blocks of this many threads that suit a problem of `rank` dimensions. Their sides along y
// and z are powers of two.
std::vector<Dim3> shapes_of(const Kernel& kernel, Threads threads, int rank);
// The one of those that the model prefers.
Dim3 best_shape(const Kernel& kernel, Threads threads, int rank);

}  // namespace gpuprobe
