#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/check.hpp>

namespace gpuprobe {

// The launch that Triton makes of a cached kernel, from the NAME.json beside its cubin; the grid
// is left open. Absent for JSON that is not Triton's. Errors name the path.
Result<std::optional<Launch>> read_triton_launch(const std::string& path);

}  // namespace gpuprobe
