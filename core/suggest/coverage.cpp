#include "core/suggest/coverage.hpp"

#include <algorithm>
#include <bit>

#include "core/base/numbers.hpp"
#include "core/device/architecture.hpp"

namespace gpuprobe {
namespace {

// The doublings that take 1 to at least `value`.
int doublings(Count value) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value - 1)));
}

// Blocks are nearly always powers of two, and a shift is much faster than dividing.
Count units_to_cover(Count value, Count unit) {
  const auto bits = static_cast<std::uint64_t>(unit);
  return ((bits & (bits - 1)) == 0 ? (value - 1) >> std::countr_zero(bits) : (value - 1) / unit) +
         1;
}

}  // namespace

Dim3 shape_block(Threads threads, const Dim3& elements, const Dim3& max_grid) {
  constexpr int kMostInZ = 6;
  int spare = std::countr_zero(static_cast<std::uint64_t>(threads));
  const Threads odd_part = threads >> spare;
  int x = 0;
  int y = 0;
  int z = 0;
  const auto grow = [&spare](int& axis, int target) {
    const int step = std::clamp(target - axis, 0, spare);
    axis += step;
    spare -= step;
  };
  if (elements.y > max_grid.y) grow(y, doublings(divide_up(elements.y, max_grid.y)));
  if (elements.z > max_grid.z) {
    grow(z, std::min(kMostInZ, doublings(divide_up(elements.z, max_grid.z))));
  }
  if (elements.x > max_grid.x) grow(x, doublings(divide_up(elements.x, max_grid.x)));
  grow(x, doublings(std::min(elements.x, kWarpSize)));
  grow(y, doublings(elements.y));
  grow(z, std::min(kMostInZ, doublings(elements.z)));
  return {odd_part << (x + spare), Threads{1} << y, Threads{1} << z};
}

Dim3 covering_grid(const Dim3& elements, const Dim3& block, const Dim3& cluster) {
  const auto axis = [](Count size, Threads threads, Count blocks) {
    return saturating_multiply(units_to_cover(size, threads * blocks), blocks);
  };
  return {axis(elements.x, block.x, cluster.x), axis(elements.y, block.y, cluster.y),
          axis(elements.z, block.z, cluster.z)};
}

Dim3 shrunk(Dim3 size, Count limit, const Dim3& unit) {
  limit /= volume(unit);
  for (int axis = 0; axis < 3; ++axis) {
    const Count units = std::max<Count>(1, std::min(size[axis] / unit[axis], limit));
    size[axis] = units * unit[axis];
    limit /= units;
  }
  return size;
}

}  // namespace gpuprobe
