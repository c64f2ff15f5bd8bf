#include "core/base/footprint.hpp"

namespace gpuprobe {

Bytes held_by(const Shape& shape, const void* value) {
  if (shape.kind == Shape::kText) return std::ssize(*static_cast<const std::string*>(value));
  Bytes total = 0;
  for (const Field& field : shape.fields) total += held_by(*field.shape, field.in(value));
  if (shape.element == nullptr) return total;
  const Bytes each = shape.kind == Shape::kOptional ? 0 : shape.element->size;
  shape.for_each(value, [&](std::string_view key, const void* item) {
    total += each + std::ssize(key) + held_by(*shape.element, item);
  });
  return total;
}

}  // namespace gpuprobe
