#pragma once

#include <gpuprobe/types/choice.hpp>
#include <gpuprobe/types/device.hpp>
#include <gpuprobe/types/kernel.hpp>

namespace gpuprobe {

// The work to cover, one thread for each element, and what the kernel demands of its launch.
// A constraint of 0 is not set.
struct Problem {
  Dim3 elements{0, 1, 1};
  // The threads of a block must be a multiple of this.
  Threads multiple_of = 0;
  Threads max_block = 0;
  // Dynamic shared memory is shared_per_block + shared_per_thread * threads.
  Bytes shared_per_thread = 0;
  Bytes shared_per_block = 0;
  // The kernel loops over its elements, so the grid need not cover them.
  bool grid_stride = false;
  bool cooperative = false;
  // Allows blocks that are not powers of two.
  bool any_block_size = false;
};
GPUPROBE_FIELDS(Problem, elements, multiple_of, max_block, shared_per_thread, shared_per_block,
                grid_stride, cooperative, any_block_size)

struct SuggestResult {
  std::string gpu;
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<Bytes> dynamic_shared;
  std::optional<Basis> basis;
  // Set when cudaFuncAttributeMaxDynamicSharedMemorySize must be raised to this first.
  std::optional<Bytes> opt_in;
  std::optional<Count> blocks_per_sm;
  // Why there is no launch.
  std::optional<std::string> reason;
};
GPUPROBE_FIELDS(SuggestResult, gpu, grid, block, dynamic_shared, basis, opt_in, blocks_per_sm,
                reason)

struct SuggestResponse {
  std::vector<SuggestResult> results;
  std::string store;
  // The build that a stored kernel was taken from.
  std::optional<std::string> build;
};
GPUPROBE_FIELDS(SuggestResponse, results, store, build)

// What should I launch?
struct SuggestRequest {
  using Response = SuggestResponse;
  static constexpr std::string_view kMethod = "Suggest";

  std::vector<GpuRef> gpus;
  std::vector<Kernel> kernels;
  // A name or id, among `kernels` or in the store.
  std::string kernel;
  Problem problem;
  // As in CheckRequest.
  std::optional<std::string> build;
};
GPUPROBE_FIELDS(SuggestRequest, gpus, kernels, kernel, problem, build)

struct BindResponse {
  std::vector<Choice> choices;
  std::string store;
};
GPUPROBE_FIELDS(BindResponse, choices, store)

// All that a client needs to answer for one kernel by itself.
struct BindRequest {
  using Response = BindResponse;
  static constexpr std::string_view kMethod = "Bind";

  // The kernel's id.
  std::string kernel;
  // Its name without its parameters, to find what was stored for its earlier builds.
  std::string name;
};
GPUPROBE_FIELDS(BindRequest, kernel, name)

}  // namespace gpuprobe
