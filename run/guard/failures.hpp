#pragma once

#include "run/guard/guard.hpp"

namespace gpuprobe {

// Whether the error is a running kernel's, and not the call's own.
bool is_fault(int error);

// Whether the error says that the GPU can load none of a module's images.
inline bool is_missing_image(int error) {
  return error == CUDA_ERROR_NO_BINARY_FOR_GPU || error == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
}

// The function that the program called: the runtime's, if the driver was reached through it.
std::string_view called_name(const cupti::Call& call, const CallState& state);

// For a launch that was refused though it breaks no rule.
Finding refusal_finding(int error);

// Reports a failed call that nothing else has accounted for, or the fault that it reveals.
void after_failure(Guard& guard, cupti::Domain domain, const cupti::Call& call, CallState& state);

}  // namespace gpuprobe
