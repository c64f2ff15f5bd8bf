#pragma once

#include "run/guard/context.hpp"
#include "run/report/journal.hpp"

namespace gpuprobe {

// Times launches with events, to warn before a display's watchdog ends one. Not thread-safe.
class Stopwatch {
 public:
  struct Lap {
    CUevent start = nullptr;
    CUevent stop = nullptr;
    const KnownKernel* kernel = nullptr;
    LaunchShape shape;
  };

  // Absent when too many launches are being timed already.
  std::optional<Lap> start(const KnownKernel& kernel, const LaunchShape& shape, CUstream stream);
  void stop(const Lap& lap, CUstream stream);

  // Reports on the launches that have ended. It never waits.
  void collect(Journal& journal);

 private:
  std::vector<Lap> running_;
};

}  // namespace gpuprobe
