#pragma once

#include "core/rules/judgement.hpp"

namespace gpuprobe {

void check_alignment(const Subject& subject, Judgement& judgement);

}  // namespace gpuprobe
