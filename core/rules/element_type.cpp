#include "core/rules/element_type.hpp"

#include <bit>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

struct Scalars {
  std::uint64_t size;
  std::string_view names;
  // Those that CUDA has vectors of: char1 to char4, and so on.
  std::string_view vector_names;
};
constexpr Scalars kScalars[] = {
    {1, "bool byte int8 uint8 i8 u8 fp8 fp8_e4m3 fp8_e5m2", "char uchar"},
    {2, "int16 uint16 i16 u16 half float16 f16 fp16 bfloat16 bf16", "short ushort"},
    {4, "int32 uint32 i32 u32 unsigned float32 f32 fp32 tf32 half2 bfloat162", "int uint float"},
    {8, "int64 uint64 i64 u64 float64 f64 fp64 size ptrdiff pointer ptr complex64 cufloatcomplex",
     "long ulong longlong ulonglong double"},
    {16, "int128 uint128 i128 u128 complex128 cudoublecomplex", ""}};

std::string normalised(std::string_view type) {
  std::string name = lower(trim(type));
  for (const std::string_view prefix : {"std::", "__", "nv_", "signed "}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (name.starts_with("unsigned ")) name.replace(0, 9, "u");
  if (name.ends_with("_t")) name.resize(name.size() - 2);
  std::erase(name, ' ');
  return name.ends_with('*') ? "pointer" : name;
}

Result<ArrayShape> spelled_out(std::string_view size_text, std::string_view alignment_text) {
  const auto size = static_cast<std::uint64_t>(GPUPROBE_TRY(parse_size(size_text)));
  const auto alignment = static_cast<std::uint64_t>(GPUPROBE_TRY(parse_size(alignment_text)));
  if (!std::has_single_bit(alignment) || size == 0 || size % alignment != 0) {
    return invalid("in SIZE/ALIGNMENT, the alignment is a power of two that divides the size");
  }
  return ArrayShape{size, alignment, 1};
}

// Source: the toolkit's vector_types.h. Three lanes align as one, and four to at most 16 bytes.
std::optional<ArrayShape> vector_of(std::uint64_t size, std::string_view lanes) {
  if (lanes.empty() || lanes == "1") return ArrayShape{size, size, 1};
  if (lanes == "2") return ArrayShape{2 * size, 2 * size, 1};
  if (lanes == "3") return ArrayShape{3 * size, size, 1};
  if (lanes == "4" || (size == 8 && lanes == "4_16a")) {
    return ArrayShape{4 * size, std::min<std::uint64_t>(4 * size, 16), 1};
  }
  if (size == 8 && lanes == "4_32a") return ArrayShape{32, 32, 1};
  return std::nullopt;
}

}  // namespace

Result<ArrayShape> element_of(std::string_view type) {
  if (const std::size_t slash = type.find('/'); slash != type.npos) {
    return spelled_out(type.substr(0, slash), type.substr(slash + 1));
  }
  const std::string name = normalised(type);
  std::vector<std::string_view> known;
  for (const auto& [size, names, vector_names] : kScalars) {
    for (const std::string_view scalar : split(names, ' ')) {
      if (name == scalar) return ArrayShape{size, size, 1};
      known.push_back(scalar);
    }
    for (const std::string_view stem : split(vector_names, ' ')) {
      if (stem.empty()) continue;
      known.push_back(stem);
      if (!name.starts_with(stem)) continue;
      if (const auto shape = vector_of(size, std::string_view(name).substr(stem.size())))
        return *shape;
    }
  }
  if (type.find('[') != type.npos)
    return invalid("unknown type ", quoted(type), "; write an array as TYPE:COUNT");
  const std::string hint = did_you_mean(name, known);
  return invalid("unknown type ", quoted(type),
                 hint.empty() ? "; write a struct as SIZE/ALIGNMENT, such as 24/8" : hint);
}

}  // namespace gpuprobe
