#pragma once

#include <gpuprobe/detail/arithmetic.hpp>
#include <gpuprobe/result.hpp>

namespace gpuprobe {

constexpr Bytes kKiB = 1024;
constexpr Bytes kMiB = 1024 * kKiB;
constexpr Bytes kGiB = 1024 * kMiB;

// A whole number that is not negative: "1000", "1_000", "1e6" or "0x400".
Result<Count> parse_count(std::string_view text);
// A count that may end in K, M, G or T, with "iB" or "B" after it. All are powers of 1,024.
Result<Bytes> parse_size(std::string_view text);
// "x[,y[,z]]"; "32x8" too. Each part is read as a size.
Result<Dim3> parse_dim3(std::string_view text);
// "8.6" or "sm_86".
std::optional<ComputeCapability> parse_compute_capability(std::string_view text);

}  // namespace gpuprobe
