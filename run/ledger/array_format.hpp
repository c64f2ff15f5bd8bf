#pragma once

#include <optional>

#include "core/base/numbers.hpp"

namespace gpuprobe {

// The size of one channel of a CUarray_format.
// Absent for the compressed and video formats, whose layout is the driver's own.
std::optional<Bytes> channel_bytes(int format);

}  // namespace gpuprobe
