#pragma once

#include <chrono>
#include <span>
#include <string>

#include "service/local_gpus.hpp"

namespace gpuprobe {

// Writes a feature file for Node Feature Discovery. Each limit is the least among the GPUs, so a
// pod that selects on it is safe on any of them; with no GPU there are no labels.
// The file outlasts the daemon, so its labels expire after `lifetime`.
Result<> write_labels(const std::string& path, std::span<const Gpu> gpus,
                      std::chrono::seconds lifetime);

}  // namespace gpuprobe
