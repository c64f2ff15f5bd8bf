#pragma once

#include <string>

// NVML and nvidia-smi tell a program which card it has and how much memory is free. CUPTI reports
// neither, and --as does not change their answers.
namespace gpuprobe {

// Call it before the guard loads NVML or CUPTI itself. `folder` is the run's, or empty.
void watch_nvml(const std::string& folder);

// Whether the program may have learned this from either so far. Thread-safe.
bool nvml_told_model();
bool nvml_told_memory();

}  // namespace gpuprobe
