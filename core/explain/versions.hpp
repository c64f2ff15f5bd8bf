#pragma once

#include <gpuprobe/types/device.hpp>

#include "core/explain/log.hpp"

// Advice that names versions of CUDA and of the driver. A CUDA version is written 12040 for 12.4.
namespace gpuprobe {

// The newest CUDA that the driver runs, from the log or else from the GPU, which may be null.
std::optional<Count> driver_cuda_in(const Log& log, const Profile* gpu);

// The versions that bear on a diagnosis, and which to install. Empty if none do.
std::string version_advice(const Diagnosis& cause, const Log& log, const Profile* gpu);

}  // namespace gpuprobe
