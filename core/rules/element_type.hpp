#pragma once

#include <gpuprobe/layout.hpp>
#include <gpuprobe/result.hpp>
#include <string_view>

namespace gpuprobe {

// One element of a C, CUDA or NumPy type such as "int64", "float3" or "__half2". Any other type is
// written "SIZE/ALIGNMENT". Sizes are those of 64-bit Linux.
Result<ArrayShape> element_of(std::string_view type);

}  // namespace gpuprobe
