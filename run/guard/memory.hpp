#pragma once

#include "run/guard/guard.hpp"

namespace gpuprobe {

// Of this thread's context.
std::optional<Bytes> free_memory();

// `key` is the address or handle, if the allocation succeeded.
void after_allocation(Guard& guard, const cupti::Call& call, CallState& state, Bytes bytes,
                      std::uint64_t key);
void after_free(Guard& guard, const cupti::Call& call, std::uint64_t key);

}  // namespace gpuprobe
