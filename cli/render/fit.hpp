#pragma once

#include <gpuprobe/types/spec.hpp>

namespace gpuprobe {

// A row for each GPU, the common values, and what failed or could not be judged.
std::string render_fit(const FitResponse& response);

}  // namespace gpuprobe
