#include <algorithm>
#include <numeric>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/rules/alignment.hpp"
#include "core/rules/codes.hpp"
#include "core/rules/element_type.hpp"

namespace gpuprobe {
namespace {

SharedLayout place(std::span<const SharedArray> arrays, bool pack) {
  std::vector<std::size_t> order(arrays.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return pack && arrays[a].shape.alignment > arrays[b].shape.alignment;
  });
  SharedLayout layout{.offsets = std::vector<Bytes>(arrays.size())};
  for (const std::size_t i : order) {
    const ArrayShape& shape = arrays[i].shape;
    layout.offsets[i] = arrays[i].offset.value_or(shape.start_from(layout.size));
    layout.size = std::max<Bytes>(layout.size, shape.end_from(layout.offsets[i]));
  }
  return layout;
}

std::string safe_offsets(std::vector<SharedArray> arrays) {
  for (SharedArray& array : arrays) array.offset.reset();
  const SharedLayout safe = place(arrays, false);
  std::vector<std::string> offsets;
  for (const Bytes offset : safe.offsets) offsets.push_back(cat(offset));
  return cat("use the offsets ", join(offsets, ", "), " and ", safe.size, " bytes in all");
}

}  // namespace

Result<SharedArray> parse_array(std::string_view text) {
  SharedArray array{.name = std::string(text.substr(0, text.find('@')))};
  if (array.name.size() < text.size()) {
    array.offset = GPUPROBE_TRY(at(quoted(text), parse_size(text.substr(array.name.size() + 1))));
  }
  const std::string_view name = array.name;
  std::size_t colon = name.rfind(':');
  if (colon != name.npos && colon > 0 && name[colon - 1] == ':') colon = name.npos;
  array.shape = GPUPROBE_TRY(element_of(name.substr(0, colon)));
  if (colon != name.npos) {
    array.shape.count = GPUPROBE_TRY(at(quoted(text), parse_size(name.substr(colon + 1))));
  }
  return array;
}

Result<SharedLayout> lay_out(std::span<const SharedArray> arrays, bool pack) {
  if (arrays.size() > kMostSharedArrays) {
    return too_large("a layout has at most ", kMostSharedArrays, " arrays");
  }
  SharedLayout layout = place(arrays, pack);
  if (layout.size == static_cast<Bytes>(kLayoutOverflow))
    return invalid("the size overflows 64 bits");
  const std::string fix = safe_offsets({arrays.begin(), arrays.end()});
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const ArrayShape& shape = arrays[i].shape;
    const Bytes offset = layout.offsets[i];
    const std::string subject = cat(quoted(arrays[i].name), " at offset ", offset);
    if (!shape.aligned_at(offset)) {
      layout.findings.push_back(
          {.code = code_text(FindingCode::kSharedOffsetMisaligned),
           .message = cat(subject, " is not aligned to ", shape.alignment, " bytes"),
           .requested = offset & -offset,
           .limit = shape.alignment,
           .fix = fix,
           .unit = "bytes of alignment",
           .why = "the kernel faults with \"misaligned address\" at its first access"});
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (!overlap(shape, offset, arrays[j].shape, layout.offsets[j])) continue;
      layout.findings.push_back({.code = code_text(FindingCode::kSharedOverlap),
                                 .message = cat(subject, " overlaps ", quoted(arrays[j].name),
                                                " at offset ", layout.offsets[j]),
                                 .fix = fix});
      break;
    }
  }
  return layout;
}

}  // namespace gpuprobe
