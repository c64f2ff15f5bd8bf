#pragma once

#include "core/base/shape.hpp"

namespace gpuprobe {

// About how much memory a value's texts, lists and maps take, beyond its own size.
Bytes held_by(const Shape& shape, const void* value);

template <class T>
Bytes footprint(const T& value) {
  return Bytes{sizeof value} + held_by(kShape<T>, &value);
}

}  // namespace gpuprobe
