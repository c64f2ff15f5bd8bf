#pragma once

#include <cuda.h>

#include <cstdint>
#include <cstring>
#include <tuple>

// The part of CUPTI's callback interface that the guard uses. It has not changed since CUDA 5, and
// declaring it here lets gpuprobe build without CUPTI and work with any version of it.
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

  bool succeeded() const { return result == nullptr || *result == 0; }

  // The call's first arguments. CUPTI lays them out as a struct's fields.
  template <class... Types>
  std::tuple<Types...> arguments() const {
    [[maybe_unused]] std::size_t offset = 0;
    return {take<Types>(offset)...};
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

}  // namespace gpuprobe::cupti
