#pragma once

#include <span>

#include "service/local_gpus.hpp"

namespace gpuprobe {

// Writes a feature file for Node Feature Discovery. Each limit is the least among the GPUs, so a
// pod that selects on it is safe on any of them; with no GPU the file is empty.
Result<> write_labels(const std::string& path, std::span<const Gpu> gpus);

}  // namespace gpuprobe
