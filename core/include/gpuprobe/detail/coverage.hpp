#pragma once

#include <gpuprobe/detail/arithmetic.hpp>

// The geometry of covering elements with blocks. Every size here is at least 1.
namespace gpuprobe {

constexpr bool fits_within(const Dim3& size, const Dim3& limit) {
  return size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

// Blocks are nearly always powers of two, and a shift is much faster than dividing.
constexpr Count units_to_cover(Count value, Count unit) {
  return ((unit & (unit - 1)) == 0 ? (value - 1) >> __builtin_ctzll(unit) : (value - 1) / unit) + 1;
}

// Spreads a block's threads over the axes that have elements: a warp along x first, for coalescing,
// and enough along y and z to keep the grid within `max_grid`.
[[gnu::always_inline]] constexpr Dim3 shape_block(Threads threads, const Dim3& elements,
                                                  const Dim3& max_grid) {
  constexpr int kWarp = 5;
  constexpr int kMostInZ = 6;
  // Sizes are counted in doublings from 1.
  const auto doublings = [](Count value) {
    return 63 - __builtin_clzll(2 * std::uint64_t(value) - 1);
  };
  int spare = __builtin_ctzll(threads);
  const Threads odd_part = threads >> spare;
  int x = 0;
  int y = 0;
  int z = 0;
  const auto grow = [&spare](int& axis, int target) {
    const int step = std::min(std::max(target - axis, 0), spare);
    axis += step;
    spare -= step;
  };
  if (!fits_within(elements, max_grid)) {
    grow(y, doublings(divide_up(elements.y, max_grid.y)));
    grow(z, std::min(kMostInZ, doublings(divide_up(elements.z, max_grid.z))));
    grow(x, doublings(divide_up(elements.x, max_grid.x)));
  }
  grow(x, std::min(kWarp, doublings(elements.x)));
  grow(y, doublings(elements.y));
  grow(z, std::min(kMostInZ, doublings(elements.z)));
  return {odd_part << (x + spare), Threads{1} << y, Threads{1} << z};
}

// The smallest grid of whole clusters that has a thread for every element.
[[gnu::always_inline]] constexpr Dim3 covering_grid(const Dim3& elements, const Dim3& block,
                                                    const Dim3& cluster) {
  const auto axis = [](Count size, Threads threads, Count blocks) {
    return saturating_multiply(units_to_cover(size, saturating_multiply(threads, blocks)), blocks);
  };
  return {axis(elements.x, block.x, cluster.x), axis(elements.y, block.y, cluster.y),
          axis(elements.z, block.z, cluster.z)};
}

// Keeps as much of x, then y, then z as `limit` blocks allow, in whole units and at least one.
constexpr Dim3 shrunk(Dim3 size, Count limit, const Dim3& unit = {}) {
  limit /= volume(unit);
  for (int axis = 0; axis < 3; ++axis) {
    const Count units = std::max<Count>(1, std::min(size[axis] / unit[axis], limit));
    size[axis] = units * unit[axis];
    limit /= units;
  }
  return size;
}

}  // namespace gpuprobe
