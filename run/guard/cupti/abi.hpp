#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <tuple>

// The parts of CUPTI's interface that the guard uses. They have not changed since CUDA 9, and
// declaring them here lets gpuprobe build without CUPTI and work with any version of it.
namespace gpuprobe::cupti {

enum Domain : int { kDriver = 1, kRuntime = 2 };
enum Site : int { kEnter = 0, kExit = 1 };
enum Status : int { kSuccess = 0, kMultipleSubscribers = 39 };

// More than either domain has.
constexpr std::uint32_t kMostCallbackIds = 2048;

// One API call, as CUpti_CallbackData.
struct Call {
  Site site;
  const char* function;
  const void* parameters;
  // Null for a function that returns no error code.
  const int* result;
  // The kernel's name, in a launch.
  const char* symbol;
  CUcontext context;
  std::uint32_t context_id;
  std::uint64_t* user_data;
  // The same number is in the activity record of a kernel that this call launches.
  std::uint32_t correlation;

  bool succeeded() const { return result == nullptr || *result == 0; }

  // The call's first arguments. CUPTI lays them out as a struct's fields.
  template <class... Types>
  std::tuple<Types...> arguments() const {
    [[maybe_unused]] std::size_t offset = 0;
    return {take<Types>(offset)...};
  }

  // For calls whose arguments up to this one are all pointers and sizes.
  template <std::size_t kPosition>
  const void* pointer_at() const {
    return std::get<0>(arguments<std::array<const void*, kPosition + 1>>())[kPosition];
  }

 private:
  template <class T>
  T take(std::size_t& offset) const {
    offset = (offset + alignof(T) - 1) / alignof(T) * alignof(T);
    T value;
    std::memcpy(&value, static_cast<const char*>(parameters) + offset, sizeof value);
    offset += sizeof value;
    return value;
  }
};

using Subscriber = struct Subscription*;
using Callback = void (*)(void* user, Domain domain, std::uint32_t id, const Call* call);

using Subscribe = Status (*)(Subscriber*, Callback, void* user);
using Unsubscribe = Status (*)(Subscriber);
using EnableCallback = Status (*)(std::uint32_t on, Subscriber, Domain, std::uint32_t id);
using GetCallbackName = Status (*)(Domain, std::uint32_t id, const char** name);
using GetResultString = Status (*)(Status, const char** text);

enum ActivityKind : int { kConcurrentKernel = 10 };

// The start that CUpti_ActivityKernel4 and all later versions share.
struct KernelRecord {
  ActivityKind kind;
  std::array<std::uint32_t, 3> cache_settings;
  // In nanoseconds.
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t completed;
  std::array<std::uint32_t, 3> device_context_and_stream;
  std::array<std::int32_t, 6> grid_and_block;
  std::array<std::uint32_t, 4> shared_and_local_memory;
  std::uint32_t correlation;
  std::int64_t grid_id;
  const char* name;
};

using GiveBuffer = void (*)(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
using TakeBuffer = void (*)(CUcontext, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                            std::size_t used);
using RegisterBuffers = Status (*)(GiveBuffer, TakeBuffer);
using TurnActivity = Status (*)(ActivityKind);
using FlushActivity = Status (*)(std::uint32_t flags);
using NextRecord = Status (*)(std::uint8_t* buffer, std::size_t used, const KernelRecord** record);

}  // namespace gpuprobe::cupti
