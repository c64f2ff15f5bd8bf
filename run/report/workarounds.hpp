#pragma once

#include <gpuprobe/types/check.hpp>

namespace gpuprobe {

// What someone who did not write the kernel can do about a finding. Empty if nothing.
std::string workaround_for(const Finding& finding);

}  // namespace gpuprobe
