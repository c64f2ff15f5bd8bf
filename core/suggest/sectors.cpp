#include "core/suggest/sectors.hpp"

#include <algorithm>
#include <cmath>
#include <gpuprobe/detail/coverage.hpp>
#include <span>

#include "core/device/architecture.hpp"

// Times are in nanoseconds. The constants were fitted to an H100's times for the kernels in
// tests/fixtures/model/shapes_fitted.cu.
namespace gpuprobe {
namespace {

constexpr double kSectorBytes = 32;
constexpr double kLineBytes = 128;
constexpr double kPageBytes = 1024;

// Every load takes the L1 cache's time for each line and sector that its warp touches.
constexpr double kLoadLine = 0.85;
constexpr double kLoadSector = 0.034;
// What a block loads is fetched from L2 once, however many of its warps need it.
constexpr double kFetchSector = 0.17;
constexpr double kFetchLine = 0.48;
// Every store goes through to L2, warp by warp.
constexpr double kStoreLine = 2.9;
constexpr double kStoreSector = 1.1;
// DRAM is fastest when a block stays within few pages.
constexpr double kPageVisit = 0.23;
// Where neighbours are only somewhat close, a tile touches this many units for each of its sides'
// threads.
constexpr double kScatteredUnits = 0.37;
// An instruction's time for one warp. Where instructions dominate, the edges matter more than
// memory.
constexpr double kInstruction = 0.086;

// Blocks that hang over the edge of the problem waste threads. The edges are taken to be this long.
constexpr double kPlaneSide = 6200;
constexpr double kVolumeSide = 690;
// Threads whose loops are uneven differ less when they are close, which makes long sides as costly.
constexpr double kUnevenSide = 290;

// The usual choice of people who have not measured, and the answer where the code is unknown.
constexpr Threads kHabitualWidth = 16;

// Such an access goes through a rotation, a projection or an index that was loaded. Either it is
// scattered whatever the shape, or neighbours in any direction stay close, and a compact tile wins.
bool is_far_along_several_axes(const MemoryAccess& access) {
  int far = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (access.strides[axis] > 0 && access.strides[axis] < MemoryAccess::kFar) return false;
    far += access.strides[axis] > 0;
  }
  return far == 3 || (far == 2 && access.strides.z == 0);
}

// How many aligned units of memory a tile of threads touches. The axes whose steps stay within a
// unit make one run of addresses, and each of the others repeats that run somewhere else.
double units_touched(const MemoryAccess& access, const Dim3& tile, double unit) {
  if (is_far_along_several_axes(access)) {
    double sides = 0;
    for (int axis = 0; axis < 3; ++axis) sides += access.strides[axis] > 0 ? tile[axis] : 0;
    return kScatteredUnits * sides;
  }
  std::array axes{0, 1, 2};
  std::ranges::sort(axes, {}, [&](int axis) { return access.strides[axis]; });
  double run = access.bytes;
  double runs = 1;
  for (const int axis : axes) {
    const double stride = access.strides[axis];
    if (stride < MemoryAccess::kFar && stride <= std::max(run, unit)) {
      run += stride * (tile[axis] - 1);
    } else {
      runs *= tile[axis];
    }
  }
  return runs * std::max(run / unit, 1.0);
}

double shape_cost(const Kernel& kernel, const Dim3& block, int rank, double memory) {
  const CodeTraits& code = kernel.traits.value();
  const double side = code.uneven ? kUnevenSide : rank == 2 ? kPlaneSide : kVolumeSide;
  return (memory + kInstruction * code.per_thread.instructions) * (1 + block.x / side) *
         (1 + block.y / side) * (1 + block.z / side);
}

}  // namespace

bool has_access_patterns(const Kernel& kernel) {
  return kernel.traits && !kernel.traits->accesses.empty();
}

bool may_use_axis(const Kernel& kernel, int axis) {
  const auto moves = [&](const MemoryAccess& access) { return access.strides[axis] > 0; };
  return !has_access_patterns(kernel) || std::ranges::any_of(kernel.traits.value().accesses, moves);
}

double memory_time(const Kernel& kernel, const Dim3& block) {
  if (!kernel.traits) return 0;
  // A warp takes a block's threads in the order x, y, z.
  const Dim3 warp = shrunk(block, kWarpSize);
  const double warps = divide_up(volume(block), kWarpSize);
  double time = 0;
  const std::span accesses = kernel.traits->accesses;
  for (const MemoryAccess& access :
       accesses.first(std::min(accesses.size(), CodeTraits::kMostAccesses))) {
    const double lines = units_touched(access, warp, kLineBytes);
    const double sectors = units_touched(access, warp, kSectorBytes);
    double for_block = kPageVisit * units_touched(access, block, kPageBytes);
    if (access.store) {
      time += access.count * (kStoreLine * lines + kStoreSector * sectors);
    } else {
      time += access.count * (kLoadLine * lines + kLoadSector * sectors);
      for_block += kFetchSector * units_touched(access, block, kSectorBytes) +
                   kFetchLine * units_touched(access, block, kLineBytes);
    }
    time += access.first_touches * for_block / warps;
  }
  return time;
}

std::vector<Dim3> shapes_of(const Kernel& kernel, Threads threads, int rank) {
  const Threads most_y = rank >= 2 && may_use_axis(kernel, 1) ? threads : 1;
  const Threads most_z = rank >= 3 && may_use_axis(kernel, 2) ? kMostThreadsInZ : 1;
  std::vector<Dim3> shapes;
  for (Threads z = 1; z <= most_z && threads % z == 0; z *= 2) {
    for (Threads y = 1; y <= most_y && threads % (y * z) == 0; y *= 2)
      shapes.push_back({threads / y / z, y, z});
  }
  return shapes;
}

Dim3 best_shape(const Kernel& kernel, Threads threads, int rank) {
  if (!has_access_patterns(kernel)) return {kHabitualWidth, threads / kHabitualWidth};
  Dim3 best;
  double lowest = HUGE_VAL;
  for (const Dim3& shape : shapes_of(kernel, threads, rank)) {
    const double time = shape_cost(kernel, shape, rank, memory_time(kernel, shape));
    if (time >= lowest) continue;
    lowest = time;
    best = shape;
  }
  return best;
}

}  // namespace gpuprobe
