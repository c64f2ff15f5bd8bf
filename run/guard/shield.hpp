#pragma once

#include <functional>

namespace gpuprobe {

// Runs `work`, and returns null, or the fault that ended it: an exception or a bad memory
// access. After one, whatever `work` was changing is broken. One thread at a time.
const char* run_shielded(const std::function<void()>& work);

// Makes run_shielded catch bad accesses. The program's own still reach its handlers.
void install_shield();

}  // namespace gpuprobe
