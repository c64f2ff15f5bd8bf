#pragma once

#include <gpuprobe/types/device.hpp>

#include "core/explain/log.hpp"
#include "core/explain/ranking.hpp"

// What the versions of CUDA and of the driver in a log show, and which to install. A CUDA version
// is written 12040 for 12.4.
namespace gpuprobe {

// A file or message that only builds for an old CUDA have.
struct SignOfAge {
  // Separated by "|".
  std::string_view phrases;
  Count newest_cuda;
};

std::span<const SignOfAge> signs_of_age();

// Ranks a program that is too old or too new for the GPU or the driver. That never decides, since
// PTX and compatibility packages can bridge the gap. `gpu` may be null.
void weigh_versions(const Log& log, const Profile* gpu, CauseRanking& ranking);

// The newest CUDA that the driver runs, from the log or else from the GPU, which may be null.
std::optional<Count> driver_cuda_in(const Log& log, const Profile* gpu);

// The versions that bear on a diagnosis, and which to install. Empty if none do.
std::string version_advice(const Diagnosis& cause, const Log& log, const Profile* gpu);

}  // namespace gpuprobe
