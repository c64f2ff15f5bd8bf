#pragma once

#include <cstdint>

// A facade is a library that takes the place of one of NVIDIA's. Each of its functions only points
// a register at its Slot, and jumps to the one entry point of libgpuprobe_dry.so.
namespace gpuprobe::dry {

constexpr const char* kEntryPoint = "gpuprobe_dry_enter";

struct Slot {
  // Distances from the slot, so that the dynamic loader has nothing to relocate.
  std::int64_t to_function;
  std::int64_t to_library;
  std::int64_t to_real_path;
  // Set by the function's first call.
  const struct Route* route;

  // "cublasSgemm_v2".
  const char* function() const { return text_at(to_function); }
  // "libcublas.so.12".
  const char* library() const { return text_at(to_library); }
  // The file that the facade replaces. Empty if there is none.
  const char* real_path() const { return text_at(to_real_path); }

 private:
  const char* text_at(std::int64_t distance) const {
    return reinterpret_cast<const char*>(this) + distance;
  }
};

}  // namespace gpuprobe::dry
