#pragma once

#include <gpuprobe/types/check.hpp>

// Findings as text, the same from the CLI, the client library and the guard.
namespace gpuprobe {

// The code and the problem, then `place` (such as "reduce on sm_86"), the numbers, why, and the
// fix.
std::string finding_text(const Finding& finding, std::string_view place);

// "grid 4 x 1 x 1, block 256 x 1 x 1, 1024 bytes of dynamic shared memory".
std::string launch_text(const Launch& launch);

}  // namespace gpuprobe
