#pragma once

#include "core/rules/judgement.hpp"

namespace gpuprobe {

// The launch with each finding's fix applied. What only a rebuild can mend stays broken.
Launch repair(const Subject& subject);

}  // namespace gpuprobe
