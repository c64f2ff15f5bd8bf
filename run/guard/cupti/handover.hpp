#pragma once

#include "run/guard/cupti/abi.hpp"

// CUPTI serves one subscriber, and profilers such as PyTorch's record nothing when they are
// refused. So the guard watches for a second subscriber, and leaves before it arrives.
namespace gpuprobe::cupti {

// What the guard does before somebody else in this process takes a part of CUPTI.
struct MakeWay {
  void (*for_subscriber)();
  void (*for_activity_records)();
};

// From now on, cuptiSubscribe and cuptiActivityRegisterCallbacks first make way.
void watch_for_other_tools(void* library, MakeWay make_way);

// The library's own function, which calls nothing first. Null if it has none.
void* original_symbol(void* library, const char* name);
template <class Function>
Function original(void* library, const char* name) {
  return reinterpret_cast<Function>(original_symbol(library, name));
}

}  // namespace gpuprobe::cupti
