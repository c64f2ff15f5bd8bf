#include <gtest/gtest.h>

#include "core/base/shape.hpp"
#include "service/api.hpp"

namespace gpuprobe::testing {
namespace {

void expect_fields_in_order(const Shape& shape) {
  if (shape.element != nullptr) return expect_fields_in_order(*shape.element);
  const std::vector<std::max_align_t> storage(shape.size);
  const void* previous = nullptr;
  for (const Field& field : shape.fields) {
    EXPECT_GT(field.in(storage.data()), previous) << shape.name << '.' << field.name;
    previous = field.in(storage.data());
    expect_fields_in_order(*field.shape);
  }
}

// A fingerprint sees the list and not the offsets, so it would miss two fields that changed places.
TEST(Fingerprints, EveryStructListsItsFieldsInTheOrderOfTheirDeclaration) {
  for (const Method* method : methods()) {
    expect_fields_in_order(*method->request);
    expect_fields_in_order(*method->response);
  }
}

}  // namespace
}  // namespace gpuprobe::testing
