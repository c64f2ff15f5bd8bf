#include "proto/field_numbers.hpp"

#include <algorithm>
#include <stdexcept>

#include "proto_messages.hpp"

namespace gpuprobe {
namespace {

struct ProtoField {
  std::string_view name;
  std::uint32_t number;
};

template <class Struct>
struct Numbering {
  // Zero for a field that the message lacks.
  std::array<std::uint32_t, kShape<Struct>.fields.size()> numbers{};
  bool struct_has_every_field = true;

  constexpr explicit Numbering(const std::initializer_list<ProtoField>& message) {
    const std::span<const Field> fields = kShape<Struct>.fields;
    for (const ProtoField& declared : message) {
      const auto field = std::ranges::find(fields, declared.name, &Field::name);
      struct_has_every_field &= field != fields.end();
      if (field != fields.end()) numbers[field - fields.begin()] = declared.number;
    }
  }
};

// Only names are compared here. tests/service/proto_test.cpp compares the types.
#define GPUPROBE_NUMBER_FIELDS(Name, ...)                                                       \
  constexpr Numbering<Name> k##Name##Numbering(std::initializer_list<ProtoField>{__VA_ARGS__}); \
  static_assert(k##Name##Numbering.struct_has_every_field,                                      \
                "message " #Name " has a field that is not in GPUPROBE_FIELDS(" #Name ")");     \
  static_assert(std::ranges::count(k##Name##Numbering.numbers, 0U) == 0,                        \
                "struct " #Name " has a field that is not in its message in proto/gpuprobe/v1");
GPUPROBE_EACH_MESSAGE(GPUPROBE_NUMBER_FIELDS)

#define GPUPROBE_ROW(Name, ...) {&kShape<Name>, k##Name##Numbering.numbers},
constexpr std::pair<const Shape*, std::span<const std::uint32_t>> kNumbersByShape[] = {
    GPUPROBE_EACH_MESSAGE(GPUPROBE_ROW)};

}  // namespace

std::span<const std::uint32_t> field_numbers(const Shape& shape) {
  for (const auto& [message, numbers] : kNumbersByShape) {
    if (message == &shape) return numbers;
  }
  throw std::logic_error(cat("struct ", shape.name, " has no message in proto/gpuprobe/v1"));
}

}  // namespace gpuprobe
