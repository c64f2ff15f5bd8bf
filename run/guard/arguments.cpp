#include "run/guard/arguments.hpp"

#include "core/kernel/byte_source.hpp"
#include "cuda/driver.hpp"

namespace gpuprobe {
namespace {

struct Slot {
  std::size_t offset = 0;
  std::size_t size = 0;
};

// Absent past the last parameter, and before CUDA 12.4.
std::optional<Slot> slot_of(CUfunction function, Count parameter) {
  using GetParamInfo = CUresult (*)(CUfunction, std::size_t, std::size_t*, std::size_t*);
  static const GetParamInfo get = driver_function(GetParamInfo{}, "cuFuncGetParamInfo");
  Slot slot;
  if (get(function, parameter, &slot.offset, &slot.size) != CUDA_SUCCESS) return std::nullopt;
  return slot;
}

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

std::optional<std::uint64_t> Arguments::address(CUfunction function, Count parameter) const {
  constexpr std::size_t kSize = sizeof(std::uint64_t);
  if (each != nullptr) {
    if (each[parameter] == nullptr) return std::nullopt;
    return load<std::uint64_t>({static_cast<const char*>(each[parameter]), kSize});
  }
  const std::optional<Slot> slot = extra != nullptr ? slot_of(function, parameter) : std::nullopt;
  if (!slot || slot->offset + kSize > buffer_in(extra).size()) return std::nullopt;
  return load<std::uint64_t>(buffer_in(extra), slot->offset);
}

std::optional<std::uint64_t> Arguments::misaligned(CUfunction function,
                                                   const PointerNeed& need) const {
  const std::uint64_t pointer = address(function, need.parameter).value_or(0);
  if (pointer == 0 || ((pointer + need.offset) & (need.alignment - 1)) == 0) return std::nullopt;
  return pointer;
}

std::optional<Count> Arguments::find_null(CUfunction function, const Kernel& kernel) const {
  for (const PointerNeed& need : kernel.pointers) {
    if (address(function, need.parameter) == 0) return need.parameter;
  }
  for (Count parameter = 0; const std::optional<Slot> slot = slot_of(function, parameter);
       ++parameter) {
    if (slot->size == sizeof(std::uint64_t) && address(function, parameter) == 0) return parameter;
  }
  return std::nullopt;
}

}  // namespace gpuprobe
