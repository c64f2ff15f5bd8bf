#pragma once

#include <gpuprobe/types/database.hpp>

namespace gpuprobe {

// The table of `params list`. Unless `everything` is set, a tuner's long lists are cut short.
std::string render_stored_values(const ParametersResponse& stored, bool everything);

}  // namespace gpuprobe
