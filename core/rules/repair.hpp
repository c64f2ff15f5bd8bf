#pragma once

#include "core/rules/judgement.hpp"

namespace gpuprobe {

// The launch with each finding's fix applied, or nothing if no launch value would change. It has at
// least as many threads along each axis. What cannot be mended so stays broken, as with a grid that
// is too large, so the caller checks the result.
std::optional<Launch> repair(const Subject& subject);

}  // namespace gpuprobe
