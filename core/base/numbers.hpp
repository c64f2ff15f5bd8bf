#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>
#include <limits>

namespace gpuprobe {

constexpr Bytes kKiB = 1024;
constexpr Bytes kMiB = 1024 * kKiB;
constexpr Bytes kGiB = 1024 * kMiB;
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

// A whole number that is not negative: "1000", "1_000", "1e6" or "0x400".
Result<Count> parse_count(std::string_view text);
// A count that may end in K, M, G or T, with "iB" or "B" after it. All are powers of 1,024.
Result<Bytes> parse_size(std::string_view text);
// "x[,y[,z]]"; "32x8" too. Each part is read as a size.
Result<Dim3> parse_dim3(std::string_view text);
// "8.6" or "sm_86".
std::optional<ComputeCapability> parse_compute_capability(std::string_view text);

}  // namespace gpuprobe
