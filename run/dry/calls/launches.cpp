// The ways to launch a kernel on a stream.
#include "run/dry/gpu/launches.hpp"

#include <vector_types.h>

#include "run/dry/calls/calls.hpp"

namespace gpuprobe::dry {
namespace {

void launch(const void* function, const LaunchShape& shape, CUstream stream, void** each,
            void** extra = nullptr) {
  gpu().streams.at(stream);
  gpu().streams.submit(stream, make_launch(function, shape, each, extra));
}

LaunchShape runtime_shape(dim3 grid, dim3 block, std::size_t shared, bool cooperative) {
  return {.grid = {grid.x, grid.y, grid.z},
          .block = {block.x, block.y, block.z},
          .dynamic_shared = to_bytes(shared),
          .cooperative = cooperative};
}

// The values between <<< and >>>. A kernel's arguments may hold launches of their own, so they
// nest.
struct CallConfiguration {
  dim3 grid;
  dim3 block;
  std::size_t shared;
  CUstream stream;
};
struct ConfigurationStack {
  std::array<CallConfiguration, 8> entries;
  std::size_t size = 0;
};
thread_local ConfigurationStack configurations;

}  // namespace

void add_launch_calls(Calls& calls) {
  using Handle = const void*;
  using Size = std::size_t;
  using U = unsigned;
  calls.add_plain("__cudaPushCallConfiguration",
                  [](dim3 grid, dim3 block, Size shared, CUstream stream) {
                    if (configurations.size == configurations.entries.size())
                      return cudaErrorUnknown;
                    configurations.entries[configurations.size++] = {grid, block, shared, stream};
                    return cudaSuccess;
                  });
  calls.add_plain("__cudaPopCallConfiguration",
                  [](dim3* grid, dim3* block, Size* shared, CUstream* stream) {
                    if (configurations.size == 0) return last_error = cudaErrorMissingConfiguration;
                    const CallConfiguration& top = configurations.entries[--configurations.size];
                    std::tie(*grid, *block, *shared, *stream) =
                        std::tie(top.grid, top.block, top.shared, top.stream);
                    return cudaSuccess;
                  });
  calls.add("cudaLaunchKernel __cudaLaunchKernel",
            [](Handle function, dim3 grid, dim3 block, void** each, Size shared, CUstream stream) {
              launch(function, runtime_shape(grid, block, shared, false), stream, each);
            });
  calls.add("cudaLaunchCooperativeKernel",
            [](Handle function, dim3 grid, dim3 block, void** each, Size shared, CUstream stream) {
              launch(function, runtime_shape(grid, block, shared, true), stream, each);
            });
  calls.add("cudaLaunchKernelExC", [](const CUlaunchConfig* config, Handle function, void** each) {
    launch(function, shape_of(required(config)), config->hStream, each);
  });

  calls.add("cuLaunchKernel", [](Handle function, U x, U y, U z, U width, U height, U depth,
                                 U shared, CUstream stream, void** each, void** extra) {
    launch(function, {{x, y, z}, {width, height, depth}, shared}, stream, each, extra);
  });
  calls.add("cuLaunchCooperativeKernel", [](Handle function, U x, U y, U z, U width, U height,
                                            U depth, U shared, CUstream stream, void** each) {
    launch(function, runtime_shape({x, y, z}, {width, height, depth}, shared, true), stream, each);
  });
  calls.add("cuLaunchKernelEx",
            [](const CUlaunchConfig* config, Handle function, void** each, void** extra) {
              launch(function, shape_of(required(config)), config->hStream, each, extra);
            });
}

}  // namespace gpuprobe::dry
