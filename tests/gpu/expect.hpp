#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

// The GPU tests are plain programs, so that they run where nothing else is installed.
inline std::atomic<int> expectations;
inline std::atomic<int> failures;

#define EXPECT(condition) \
  (++expectations,        \
   (condition)            \
       ? true             \
       : (std::printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), ++failures, false))

inline void skip_without_gpu() {
  constexpr int kSkipped = 77;
  if (int count = 0; cudaGetDeviceCount(&count) != cudaSuccess || count == 0) std::exit(kSkipped);
}

inline int conclude() {
  std::printf("%d of %d expectations held\n", expectations - failures, expectations.load());
  return failures == 0 ? 0 : 1;
}
