#include "core/suggest/model.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprobe {

double estimate_time(const Profile& gpu, const Kernel&, const Candidate& candidate) {
  const auto block = static_cast<double>(candidate.block);
  const double blocks = std::ceil(static_cast<double>(candidate.elements) / block);
  const double per_sm = std::ceil(blocks / static_cast<double>(gpu.multiprocessors.value_or(64)));
  const double waves = std::ceil(per_sm / static_cast<double>(candidate.blocks_per_sm));
  return per_sm * (block + 32) + waves * 256;
}

}  // namespace gpuprobe
