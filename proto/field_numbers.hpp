#pragma once

#include "core/base/shape.hpp"

namespace gpuprobe {

// The numbers that the .proto files give to a struct's fields, in the order of `shape.fields`.
// Throws std::logic_error for a struct that is not a message there.
std::span<const std::uint32_t> field_numbers(const Shape& shape);

}  // namespace gpuprobe
