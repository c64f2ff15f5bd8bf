#pragma once

#include "service/call.hpp"

namespace gpuprobe {

// In one request.
constexpr std::size_t kMostGpus = 200'000;

// The GPUs that a request names, in order; none named means this machine's. Never empty. `ends`, if
// given, gets the position after each reference's last GPU.
Result<std::vector<Gpu>> resolve_gpus(const Call& call, std::span<const GpuRef> references,
                                      std::vector<std::size_t>* ends = nullptr);

// The newest profile of each stored device.
Result<std::vector<Gpu>> stored_gpus(const Call& call);

struct EqualGpus {
  // With nothing that tells the cards apart, such as a UUID or a node.
  Profile profile;
  Count count = 0;
};

// What "stored" stands for, with equal cards taken together. Never empty.
Result<std::vector<EqualGpus>> grouped_stored_gpus(const Call& call);

}  // namespace gpuprobe
