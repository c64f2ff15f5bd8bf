#pragma once

#include <sched.h>

#include <algorithm>

namespace gpuprobe {

// How many threads to read a large input with.
inline unsigned usable_threads() {
  // Each thread holds a part of the input, and more of them gain little.
  constexpr int kMostThreads = 8;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return std::clamp(CPU_COUNT(&allowed), 1, kMostThreads);
}

}  // namespace gpuprobe
