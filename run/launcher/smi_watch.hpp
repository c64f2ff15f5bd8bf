#pragma once

#include <gpuprobe/result.hpp>
#include <map>
#include <string>

namespace gpuprobe {

// If nvidia-smi is on PATH, puts a script ahead of it that leaves kSmiMark in the run's folder and
// then runs it. The new PATH goes into `variables`.
Result<> watch_smi(const std::string& folder, std::map<std::string, std::string>& variables);

}  // namespace gpuprobe
