#include "run/guard/arguments.hpp"

#include "core/kernel/byte_source.hpp"
#include "cuda/driver.hpp"
#include "run/ledger/parameter_buffer.hpp"

namespace gpuprobe {

std::vector<ParameterPlace> read_parameter_layout(CUfunction function) {
  using GetParamInfo = CUresult (*)(CUfunction, std::size_t, std::size_t*, std::size_t*);
  static const GetParamInfo get = driver_function(GetParamInfo{}, "cuFuncGetParamInfo");
  std::vector<ParameterPlace> layout;
  std::size_t offset = 0;
  std::size_t size = 0;
  while (get(function, layout.size(), &offset, &size) == CUDA_SUCCESS) {
    layout.push_back({static_cast<Bytes>(offset), static_cast<Bytes>(size)});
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
  if (offset + kSize > parameter_buffer(extra).size()) return std::nullopt;
  return load<std::uint64_t>(parameter_buffer(extra), offset);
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
    if (layout[parameter].size == Bytes{sizeof(std::uint64_t)} && address(layout, parameter) == 0)
      return parameter;
  }
  return std::nullopt;
}

}  // namespace gpuprobe
