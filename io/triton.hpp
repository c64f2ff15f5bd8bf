#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/kernel.hpp>

namespace gpuprobe {

// How Triton launches a cached kernel, from the NAME.json beside its cubin. Absent for JSON that is
// not Triton's. Errors name the path.
Result<std::optional<TritonLaunch>> read_triton_launch(const std::string& path);

}  // namespace gpuprobe
