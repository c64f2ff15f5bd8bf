#pragma once

namespace gpuprobe {

// Runs `work(data)`, and returns null, or the fault that ended it: an exception or a bad memory
// access. After one, whatever `work` was changing is broken. One thread at a time.
const char* run_shielded(void (*work)(void*), void* data);

// Makes run_shielded catch bad accesses. The program's own still reach its handlers.
void install_shield();

}  // namespace gpuprobe
