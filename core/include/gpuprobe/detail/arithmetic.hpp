#pragma once

// The headers of this folder take std::min and std::max from <vector>. Including <algorithm> would
// add a tenth of a second to each file that nvcc compiles.
#include <gpuprobe/types/units.hpp>
#include <limits>

namespace gpuprobe {

constexpr Count kUnbounded = std::numeric_limits<Count>::max();

// The arithmetic below takes no negative numbers. It stops at kUnbounded, so that an absurd request
// stays over every limit.
constexpr Count saturating_add(Count a, Count b) {
  Count sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? kUnbounded : sum;
}
constexpr Count saturating_multiply(Count a, Count b) {
  Count product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kUnbounded : product;
}
constexpr Count volume(const Dim3& d) {
  return saturating_multiply(saturating_multiply(d.x, d.y), d.z);
}
constexpr Count divide_up(Count value, Count unit) {
  return value / unit + (value % unit == 0 ? 0 : 1);
}
constexpr Count round_up(Count value, Count unit) {
  return saturating_multiply(divide_up(value, unit), unit);
}
constexpr Count round_down(Count value, Count unit) { return value / unit * unit; }

}  // namespace gpuprobe
