#pragma once

#include "core/rules/check.hpp"

namespace gpuprobe {

// Judges a kernel from Triton's cache with the launch that its metadata gives. `module` is as
// modules_for() returns it, and `judged` is set to the image that decided.
CheckResult check_triton(const Profile& gpu, Images module, const CheckOptions& options,
                         const Kernel*& judged);

}  // namespace gpuprobe
