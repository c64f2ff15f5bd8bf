#pragma once

#include "tune/tune.hpp"

namespace gpuprobe {

std::string tuning_json(const TuneResult& result);
std::string tuning_text(const TuneResult& result);

std::string program_json(const ProgramResult& result);
std::string program_text(const ProgramResult& result);

// For --list.
std::string candidates_json(const TuneResult& result);
std::string candidates_text(const TuneResult& result);

}  // namespace gpuprobe
