#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/device.hpp>

// Which CUDA release brought what. A CUDA version is written 12040 for 12.4.
namespace gpuprobe {

// The first CUDA whose driver compiles this PTX version (84 for 8.4).
Count cuda_for_ptx(Count ptx_version);

// The first driver branch that runs this CUDA, or the newest that is known: 550 for 12.4.
Count first_driver(Count cuda);

// "driver 550 or newer (CUDA 12.4)".
std::string driver_text(Count cuda);

// The newest CUDA that a driver of this version ("550.54.14") runs. Absent for a driver that is
// older or newer than the table of releases.
std::optional<Count> cuda_of_driver(std::string_view version);

// Gives the GPU another driver, named by its own version ("550.54.14", "r550") or CUDA's ("12.4").
Result<> set_driver(Profile& gpu, std::string_view text);

// The newest CUDA that a driver runs, from a name that set_driver takes. For a driver beyond the
// table, it is the last in the table.
Result<Count> parse_driver(std::string_view text);

// The newest CUDA that the GPU's driver runs. An unknown driver may be any that knows the GPU.
Range driver_cuda_of(const Profile& gpu);

// The CUDA of the first driver that knows the architecture, if that is newer than `cuda`.
std::optional<Count> first_driver_after(Count cuda, ComputeCapability capability);

// The oldest and newest toolkits whose code runs on an architecture, where they are known.
std::optional<Count> first_toolkit(ComputeCapability capability);
std::optional<Count> last_toolkit(ComputeCapability capability);

// The CUDA of the last driver for an architecture that NVIDIA has retired.
std::optional<Count> last_driver(ComputeCapability capability);

}  // namespace gpuprobe
