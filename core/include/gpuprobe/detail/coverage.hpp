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

constexpr Threads kMostThreadsInZ = 64;

// The last axis that has more than one element.
constexpr int rank_of(const Dim3& size) { return size.z > 1 ? 3 : size.y > 1 ? 2 : 1; }

// The block that a kernel would like, if the problem is large enough along every axis.
struct BlockShape {
  Dim3 sides;
  // Whether threads that fit nowhere else may go along these axes.
  bool may_use_y = true;
  bool may_use_z = true;
};

// Spreads a block's threads as near to `wanted` as the elements allow, and with enough along y and
// z to keep the grid within `max_grid`.
[[gnu::always_inline]] constexpr Dim3 shape_block(Threads threads, const BlockShape& wanted,
                                                  const Dim3& elements, const Dim3& max_grid) {
  const Dim3& sides = wanted.sides;
  const bool is_small = fits_within(elements, max_grid);
  if (is_small && fits_within(sides, elements) && sides.x * sides.y * sides.z == threads)
    return sides;
  constexpr Threads kWarp = 32;
  int spare = __builtin_ctzll(threads);
  const Threads odd_part = threads >> spare;
  // Sides are counted in doublings from 1.
  int x = 0;
  int y = 0;
  int z = 0;
  const auto grow = [&spare](int& axis, Count side) {
    const int doublings = 63 - __builtin_clzll(2 * std::uint64_t(side) - 1);
    const int step = std::min(std::max(doublings - axis, 0), spare);
    axis += step;
    spare -= step;
  };
  if (!is_small) {
    grow(y, divide_up(elements.y, max_grid.y));
    grow(z, std::min(kMostThreadsInZ, divide_up(elements.z, max_grid.z)));
    grow(x, divide_up(elements.x, max_grid.x));
  }
  grow(x, std::min(sides.x, elements.x));
  grow(y, std::min(sides.y, elements.y));
  grow(z, std::min(sides.z, elements.z));
  grow(x, std::min(kWarp, elements.x));
  if (wanted.may_use_y) grow(y, elements.y);
  if (wanted.may_use_z) grow(z, std::min(kMostThreadsInZ, elements.z));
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
