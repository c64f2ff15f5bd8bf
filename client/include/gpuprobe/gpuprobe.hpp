// The whole C++ API. A file that only launches kernels compiles faster with launch.hpp or
// lookup.hpp.
#pragma once

#include <gpuprobe/client.hpp>

// Tools that only talk to the service need no CUDA.
#if __has_include(<cuda_runtime_api.h>)
#include <gpuprobe/launch.hpp>
#include <gpuprobe/lookup.hpp>
#endif
