#pragma once

#include "service/call.hpp"

namespace gpuprobe {

// The GPUs that a request names, in order; none named means this machine's. Never empty.
Result<std::vector<Gpu>> resolve_gpus(const Call& call, std::span<const GpuRef> references);

// The newest profile of each stored device.
Result<std::vector<Gpu>> stored_gpus(const Call& call);

}  // namespace gpuprobe
