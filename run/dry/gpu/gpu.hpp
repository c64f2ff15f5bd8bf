#pragma once

#include "run/dry/gpu/card.hpp"
#include "run/dry/gpu/contexts.hpp"
#include "run/dry/gpu/device_memory.hpp"
#include "run/dry/gpu/graphs.hpp"
#include "run/dry/gpu/modules.hpp"
#include "run/dry/gpu/streams.hpp"
#include "run/dry/gpu/witness.hpp"
#include "run/dry/settings.hpp"

namespace gpuprobe::dry {

// The pretended GPU of this process. Use it only with call_mutex() held.
struct Gpu {
  const DrySettings settings;
  Card card{settings.gpu};
  DeviceMemory memory{settings.gpu};
  Contexts contexts;
  Modules modules;
  Streams streams;
  Graphs graphs;

  // As cuInit, or as the first call of a runtime of this version.
  static void start(std::optional<Count> runtime_version);
  static bool started();
  // Called in the child. As with the real driver, CUDA is lost to it if the parent had started.
  static void forked();
};

// Made on first use, and never destroyed.
Gpu& gpu();

}  // namespace gpuprobe::dry
