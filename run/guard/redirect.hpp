#pragma once

namespace gpuprobe {

// From now on, every call of a loaded library's exported function goes to `hook` instead. That
// holds for callers that are linked to it, and for those that look it up later with dlsym.
void redirect(void* function, void* hook);

}  // namespace gpuprobe
