#include "run/guard/arguments.hpp"

#include "core/kernel/byte_source.hpp"
#include "cuda/driver.hpp"

namespace gpuprobe {
namespace {

std::string_view buffer_in(void** extra) {
  const char* buffer = nullptr;
  const std::size_t* size = nullptr;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = static_cast<const std::size_t*>(extra[1]);
  }
  return buffer != nullptr && size != nullptr ? std::string_view(buffer, *size) : "";
}

}  // namespace

std::vector<ParameterSlot> read_parameter_layout(CUfunction function) {
  using GetParamInfo = CUresult (*)(CUfunction, std::size_t, std::size_t*, std::size_t*);
  static const GetParamInfo get = driver_function(GetParamInfo{}, "cuFuncGetParamInfo");
  std::vector<ParameterSlot> layout;
  for (ParameterSlot slot;
       get(function, layout.size(), &slot.offset, &slot.size) == CUDA_SUCCESS;) {
    layout.push_back(slot);
  }
  return layout;
}

std::optional<std::uint64_t> Arguments::address(ParameterLayout layout, Count parameter) const {
  constexpr std::size_t kSize = sizeof(std::uint64_t);
  if (each != nullptr) {
    if (each[parameter] == nullptr) return std::nullopt;
    return load<std::uint64_t>({static_cast<const char*>(each[parameter]), kSize});
  }
  if (extra == nullptr || parameter >= std::ssize(layout)) return std::nullopt;
  const std::size_t offset = layout[parameter].offset;
  if (offset + kSize > buffer_in(extra).size()) return std::nullopt;
  return load<std::uint64_t>(buffer_in(extra), offset);
}

std::optional<std::uint64_t> Arguments::misaligned(ParameterLayout layout,
                                                   const PointerNeed& need) const {
  const std::uint64_t pointer = address(layout, need.parameter).value_or(0);
  if (pointer == 0 || ((pointer + need.offset) & (need.alignment - 1)) == 0) return std::nullopt;
  return pointer;
}

std::optional<Count> Arguments::find_null(ParameterLayout layout, const Kernel& kernel) const {
  for (const PointerNeed& need : kernel.pointers) {
    if (address(layout, need.parameter) == 0) return need.parameter;
  }
  for (Count parameter = 0; parameter < std::ssize(layout); ++parameter) {
    if (layout[parameter].size == sizeof(std::uint64_t) && address(layout, parameter) == 0)
      return parameter;
  }
  return std::nullopt;
}

}  // namespace gpuprobe
