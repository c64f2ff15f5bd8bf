#pragma once

#include <gpuprobe/types/basic.hpp>
#include <mutex>

#include "run/dry/gpu/status.hpp"
#include "run/dry/loader/libraries.hpp"

namespace gpuprobe::dry {

// What must be there before a call. The runtime makes it, and the driver fails without it.
enum class Needs { kNothing, kDriver, kContext };

enum class Api { kDriver, kRuntime, kNvml, kLibrary };

// Where one function of one facade leads.
struct Route {
  // Without the suffix of a per-thread default stream.
  std::string name;
  const Library* library;
  Api api;
  // Of its library, as far as the file's name tells: 12 and 9 for libcudart.so.12.9.79.
  int major = 0;
  std::optional<int> minor;
  // The null stream is the thread's own.
  bool per_thread_stream = false;
  void* function = nullptr;
  Needs needs = Needs::kNothing;
  // For one of NVIDIA's other libraries.
  const struct LibraryCall* library_call = nullptr;

  // Absent for a call of the driver.
  std::optional<Count> runtime_version() const {
    if (api != Api::kRuntime) return std::nullopt;
    return major * 1000 + minor.value_or(0) * 10;
  }
};

// The call that this thread is in, and the error that cudaGetLastError would give it.
inline thread_local const Route* this_call = nullptr;
inline thread_local cudaError_t last_error = cudaSuccess;

// Held during each call. It is recursive because host functions run inside the call that adds them.
std::recursive_mutex& call_mutex();

}  // namespace gpuprobe::dry
