#pragma once

#include <gpuprobe/types/basic.hpp>

// The geometry of covering elements with blocks.
namespace gpuprobe {

// Spreads a block's threads over the axes that have elements: a warp along x first, for coalescing,
// and enough along y and z to keep the grid within `max_grid`.
Dim3 shape_block(Threads threads, const Dim3& elements, const Dim3& max_grid);

// The smallest grid of whole clusters that has a thread for every element.
Dim3 covering_grid(const Dim3& elements, const Dim3& block, const Dim3& cluster);

// Keeps as much of x, then y, then z as `limit` blocks allow, in whole units and at least one.
Dim3 shrunk(Dim3 size, Count limit, const Dim3& unit = {});

}  // namespace gpuprobe
