#pragma once

#include "run/guard/cupti/abi.hpp"

// CUPTI serves one subscriber, and profilers such as PyTorch's record nothing when they are
// refused. So the guard watches for a second subscriber, and leaves before it arrives.
namespace gpuprobe::cupti {

// From now on, anyone else's cuptiSubscribe in this process first calls `make_way`.
void call_before_subscribers(void* library, void (*make_way)());

// The library's own cuptiSubscribe, which calls nothing first. Null if it has none.
Subscribe original_subscribe(void* library);

}  // namespace gpuprobe::cupti
