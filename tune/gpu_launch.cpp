#include "tune/gpu_launch.hpp"

#include <algorithm>
#include <memory>

#include "core/base/try.hpp"
#include "core/search/race.hpp"
#include "cuda/devices.hpp"
#include "cuda/function.hpp"

// CUDA 13's header renames this to a function that older drivers lack.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);

#define GPUPROBE_DRIVE(function, ...) \
  GPUPROBE_TRY(cuda_result(GPUPROBE_CU(function)(__VA_ARGS__), #function))

namespace gpuprobe {
namespace {

// A batch is long enough for the events' own cost not to count.
constexpr double kBatchMs = 2;
constexpr double kMostLaunches = 200;
constexpr int kBatches = 3;
constexpr std::string_view kFatbinMagic{"\x50\xed\x55\xba\x01\x00\x10\x00", 8};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

Result<> enqueue(GpuLaunch& kernel, CUstream stream) {
  const Launch& launch = kernel.launch;
  std::vector<void*> arguments;
  for (std::string& bytes : kernel.arguments) arguments.push_back(bytes.data());
  const auto grid = unsigned_sides(launch.grid.value());
  const auto block = unsigned_sides(launch.block.value());
  const auto shared = static_cast<unsigned>(launch.dynamic_shared);
  // Drivers before CUDA 11.8 take no launch attributes, and their GPUs have no clusters.
  CUresult result = CUDA_SUCCESS;
  if (launch.cluster) {
    const auto [x, y, z] = unsigned_sides(*launch.cluster);
    CUlaunchAttribute attributes[] = {
        {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value = {.clusterDim = {x, y, z}}},
        {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}}};
    const CUlaunchConfig config{
        grid[0],  grid[1], grid[2], block[0],   block[1],
        block[2], shared,  stream,  attributes, launch.cooperative ? 2U : 1U};
    result = GPUPROBE_CU(cuLaunchKernelEx)(&config, kernel.function, arguments.data(), nullptr);
  } else if (launch.cooperative) {
    result = GPUPROBE_CU(cuLaunchCooperativeKernel)(kernel.function, grid[0], grid[1], grid[2],
                                                    block[0], block[1], block[2], shared, stream,
                                                    arguments.data());
  } else {
    result =
        GPUPROBE_CU(cuLaunchKernel)(kernel.function, grid[0], grid[1], grid[2], block[0], block[1],
                                    block[2], shared, stream, arguments.data(), nullptr);
  }
  return cuda_result(result, "the launch was refused");
}

Result<Owned<CUevent>> new_event() {
  CUevent event = nullptr;
  GPUPROBE_DRIVE(cuEventCreate, &event, 0);
  return Owned<CUevent>(event, GPUPROBE_CU(cuEventDestroy));
}

// The launches run as a graph, since the host cannot issue short kernels as fast as they end.
Result<double> time_batches(GpuLaunch& kernel, CUstream stream, int launches, int batches) {
  GPUPROBE_DRIVE(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  Result<> enqueued;
  for (int i = 0; i < launches && enqueued; ++i) enqueued = enqueue(kernel, stream);
  CUgraph graph = nullptr;
  GPUPROBE_DRIVE(cuStreamEndCapture, stream, &graph);
  const Owned<CUgraph> graph_owner(graph, GPUPROBE_CU(cuGraphDestroy));
  GPUPROBE_TRY(enqueued);
  CUgraphExec batch = nullptr;
  GPUPROBE_DRIVE(cuGraphInstantiateWithFlags, &batch, graph, 0);
  const Owned<CUgraphExec> batch_owner(batch, GPUPROBE_CU(cuGraphExecDestroy));
  GPUPROBE_DRIVE(cuGraphUpload, batch, stream);

  const Owned<CUevent> start = GPUPROBE_TRY(new_event());
  const Owned<CUevent> stop = GPUPROBE_TRY(new_event());
  Times times;
  while (std::ssize(times) < batches) {
    GPUPROBE_DRIVE(cuEventRecord, start.get(), stream);
    GPUPROBE_DRIVE(cuGraphLaunch, batch, stream);
    GPUPROBE_DRIVE(cuEventRecord, stop.get(), stream);
    GPUPROBE_TRY(cuda_result(GPUPROBE_CU(cuEventSynchronize)(stop.get()), "crashed"));
    float milliseconds = 0;
    GPUPROBE_DRIVE(cuEventElapsedTime, &milliseconds, start.get(), stop.get());
    times.push_back(std::max(double{milliseconds}, 1e-6) / launches);
  }
  return median(times);
}

}  // namespace

Result<Profile> open_gpu(const std::string& device) {
  const std::vector<Profile> gpus = GPUPROBE_TRY(probe_devices());
  const auto gpu = std::ranges::find_if(gpus, [&](const Profile& candidate) {
    return device.empty() || device == cat(candidate.index.value_or(-1)) ||
           (device.size() > 4 && lower(candidate.uuid.value_or("")).starts_with(lower(device)));
  });
  if (gpu == gpus.end()) {
    return not_found("a kernel is tuned on one of this machine's GPUs, and ", quoted(device),
                     " is not the index or UUID of one");
  }
  CUdevice handle = 0;
  CUcontext context = nullptr;
  GPUPROBE_DRIVE(cuDeviceGet, &handle, static_cast<int>(gpu->index.value_or(0)));
  GPUPROBE_DRIVE(cuDevicePrimaryCtxRetain, &context, handle);
  GPUPROBE_DRIVE(cuCtxSetCurrent, context);
  return *gpu;
}

Result<CUfunction> load_kernel(const std::string& bytes, const std::string& name) {
  Result<> last = not_found("no module holds ", quoted(name));
  for (std::size_t at = 0; at != std::string::npos; at = bytes.find(kFatbinMagic, at + 1)) {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    if (at % kFatbinMagic.size() != 0) continue;
    last = cuda_result(GPUPROBE_CU(cuModuleLoadData)(&module, bytes.c_str() + at),
                       "loading the kernel");
    if (!last) continue;
    last = cuda_result(GPUPROBE_CU(cuModuleGetFunction)(&function, module, name.c_str()), name);
    if (last) return function;
    GPUPROBE_CU(cuModuleUnload)(module);
  }
  return last.error();
}

Result<> GpuLaunch::run() {
  if (launch.opt_in) GPUPROBE_TRY(raise_opt_in(function, *launch.opt_in));
  if (launch.non_portable_cluster)
    GPUPROBE_DRIVE(cuFuncSetAttribute, function,
                   CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  GPUPROBE_TRY(enqueue(*this, nullptr));
  return cuda_result(GPUPROBE_CU(cuCtxSynchronize)(), "crashed");
}

Result<double> GpuLaunch::time() {
  CUstream stream = nullptr;
  GPUPROBE_DRIVE(cuStreamCreate, &stream, 0);
  const Owned<CUstream> owner(stream, GPUPROBE_CU(cuStreamDestroy));
  const double once = GPUPROBE_TRY(time_batches(*this, stream, 1, 1));
  const auto launches = static_cast<int>(std::clamp(kBatchMs / once, 1.0, kMostLaunches));
  return time_batches(*this, stream, launches, kBatches);
}

}  // namespace gpuprobe
