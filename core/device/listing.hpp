#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/device.hpp>

namespace gpuprobe {

constexpr Bytes kLargestListing = Bytes{4} << 20;
constexpr std::size_t kMostListedDevices = 1024;

// The GPUs in pasted output of deviceQuery, nvidia-smi or a home-made program, whatever text
// surrounds it. Gaps are filled from the catalog and the architecture, and marked in `sources`;
// what was doubted or set aside is in `notes`. Finding no GPU is an error that says what is
// missing.
Result<std::vector<Profile>> read_listing(std::string_view text);

}  // namespace gpuprobe
