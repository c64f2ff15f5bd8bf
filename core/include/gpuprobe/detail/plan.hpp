#pragma once

#include <gpuprobe/types/units.hpp>

namespace gpuprobe {

// A launch that the planner chose.
struct Plan {
  Dim3 grid;
  Dim3 block;
  Bytes dynamic_shared = 0;
  // 0 when it is not known exactly.
  Count blocks_per_sm = 0;
  Basis basis = Basis::kModel;
};

// The block sizes that the model chooses from. Of two that are equally good it takes the earlier.
// Those smaller than a warp are a last resort.
constexpr std::array<Threads, 15> kBlockSizes{256, 128, 512, 64, 1024, 32, 192, 384,
                                              96,  768, 16,  8,  4,    2,  1};

// Problem sizes are grouped into buckets, four for each power of two, and every size in a bucket
// gets the same block. A size's class is its width in bits. No 1D grid covers more than 2^42
// elements.
constexpr int kLargestClass = 42;
constexpr std::size_t kBuckets = std::size_t{4} * (kLargestClass + 1);

constexpr std::size_t bucket_of(Count elements) {
  const int size_class = 64 - __builtin_clzll(elements);
  if (size_class > kLargestClass) return kBuckets - 1;
  return 4 * size_class + ((elements << 3 >> size_class) & 3);
}

constexpr Count smallest_in(std::size_t bucket) {
  return std::max<Count>(1, (Count(4 + bucket % 4) << (bucket / 4)) >> 3);
}

constexpr bool is_power_of_two(Count value) { return (value & (value - 1)) == 0; }

}  // namespace gpuprobe
