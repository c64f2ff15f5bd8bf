#pragma once

#include <gpuprobe/types/check.hpp>

namespace gpuprobe {

struct OccupancyPoint {
  std::int64_t value = 0;
  Count blocks_per_sm = 0;
  Count warps_per_sm = 0;
};
GPUPROBE_FIELDS(OccupancyPoint, value, blocks_per_sm, warps_per_sm)

struct OccupancyResult {
  std::string gpu;
  std::optional<Count> blocks_per_sm;
  std::optional<Count> warps_per_sm;
  std::optional<Count> max_warps_per_sm;
  // Of "warps", "blocks", "registers", "shared-memory" and "barriers".
  std::vector<std::string> limited_by;
  // Occupancy as one value varies and the others stay. Shared memory is dynamic, and opted into.
  std::vector<OccupancyPoint> by_block;
  std::vector<OccupancyPoint> by_registers;
  std::vector<OccupancyPoint> by_shared;
  // Where the launch is on each curve. The registers are those of the image that this GPU loads.
  std::optional<Threads> threads;
  std::optional<Registers> registers;
  std::optional<Bytes> dynamic_shared;
};
GPUPROBE_FIELDS(OccupancyResult, gpu, blocks_per_sm, warps_per_sm, max_warps_per_sm, limited_by,
                by_block, by_registers, by_shared, threads, registers, dynamic_shared)

struct OccupancyResponse {
  std::vector<OccupancyResult> results;
  std::string store;
  // The build that a stored kernel was taken from.
  std::optional<std::string> build;
};
GPUPROBE_FIELDS(OccupancyResponse, results, store, build)

// How many blocks share a multiprocessor, and what stops there being more?
struct OccupancyRequest {
  using Response = OccupancyResponse;
  static constexpr std::string_view kMethod = "Occupancy";

  std::vector<GpuRef> gpus;
  std::vector<Kernel> kernels;
  Launch launch;
  // As in CheckRequest.
  std::optional<std::string> build;
};
GPUPROBE_FIELDS(OccupancyRequest, gpus, kernels, launch, build)

}  // namespace gpuprobe
