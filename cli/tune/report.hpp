#pragma once

#include "tune/tune.hpp"

namespace gpuprobe {

std::string tuning_json(const TuneResult& result);
std::string tuning_text(const TuneResult& result);

}  // namespace gpuprobe
