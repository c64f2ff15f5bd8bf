// Adds maps to units.hpp. launch.hpp does without them, since <map> is slow to compile.
#pragma once

#include <gpuprobe/types/units.hpp>
#include <map>

namespace gpuprobe {

// Parameter names and their values.
using Values = std::map<std::string, std::int64_t>;

}  // namespace gpuprobe
