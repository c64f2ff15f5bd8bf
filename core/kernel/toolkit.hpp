#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>

// Which CUDA release brought what. A CUDA version is written 12040 for 12.4.
namespace gpuprobe {

// The first CUDA whose driver compiles this PTX version (84 for 8.4).
Count cuda_for_ptx(Count ptx_version);

// The first driver branch that runs this CUDA, or the newest that is known: 550 for 12.4.
Count first_driver(Count cuda);

// "driver 550 or newer (CUDA 12.4)".
std::string driver_text(Count cuda);

// The newest CUDA that a driver runs, from its own version ("550.54.14", "r550") or CUDA's
// ("12.4").
Result<Count> parse_driver(std::string_view text);

// The oldest and newest toolkits that compile for an architecture, where they are known.
std::optional<Count> first_toolkit(ComputeCapability capability);
std::optional<Count> last_toolkit(ComputeCapability capability);

// The CUDA of the last driver for an architecture that NVIDIA has retired.
std::optional<Count> last_driver(ComputeCapability capability);

}  // namespace gpuprobe
