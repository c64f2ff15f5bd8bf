#pragma once

#include <sys/types.h>

#include <chrono>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/device.hpp>

// The driver is only ever loaded in a short-lived child. The daemon then holds no GPU, survives a
// driver that hangs or crashes, and sees a new driver without a restart.
namespace gpuprobe {

// The child's side: `gpuprobed --probe-once`.
Result<> print_probe();

// The daemon's side. Not thread-safe.
class ProbeChild {
 public:
  // Gives up early when `interrupt` can be read.
  Result<std::vector<Profile>> probe(std::chrono::seconds timeout, int interrupt);

 private:
  // A child that outlived being killed, as one inside a stuck driver does.
  pid_t stuck_ = 0;
};

}  // namespace gpuprobe
