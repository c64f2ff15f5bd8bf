#pragma once

#include <algorithm>
#include <gpuprobe/types/suggest.hpp>

namespace gpuprobe {

struct Plan {
  Dim3 grid;
  Dim3 block;
  Bytes dynamic_shared = 0;
  // 0 when it is not known exactly.
  Count blocks_per_sm = 0;
  Basis basis = Basis::kModel;
};

// The blocks that the model chooses from. Ties go to the earlier; those below a warp are a last
// resort.
constexpr std::array<Threads, 15> kBlockSizes{256, 128, 512, 64, 1024, 32, 192, 384,
                                              96,  768, 16,  8,  4,    2,  1};

// Problems share a bucket, and so a block, when their sizes have the same three leading bits.
// No grid of one dimension covers more than the largest class.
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
