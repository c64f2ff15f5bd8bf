#include "cuda/function.hpp"

#include <mutex>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

std::optional<Bytes> parameter_bytes(CUfunction function) {
  std::optional<Bytes> total;
#if CUDA_VERSION >= 12040
  std::size_t offset = 0;
  std::size_t size = 0;
  for (std::size_t i = 0;
       GPUPROBE_CU(cuFuncGetParamInfo)(function, i, &offset, &size) == CUDA_SUCCESS; ++i) {
    total = offset + size;
  }
#endif
  return total;
}

std::optional<Count> preferred_carveout(CUfunction function) {
  const auto percent =
      function_attribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  return percent >= 0 ? percent : std::nullopt;
}

// No attribute counts a kernel's barriers, but the driver's occupancy shows when they are the
// limit.
std::optional<Count> limiting_barriers(CUfunction function, const Multiprocessor& sm,
                                       const Kernel& kernel) {
  if (sm.limits.barriers_per_sm == 0 || !kernel.registers || !kernel.static_shared)
    return std::nullopt;
  const Count blocks = driver_blocks_per_sm(function, kWarpSize, 0).value_or(0);
  const std::optional<Count> carveout = preferred_carveout(function);
  if (blocks == 0 ||
      blocks >=
          sm.blocks(kWarpSize, *kernel.registers, *kernel.static_shared, 1, carveout).least()) {
    return std::nullopt;
  }
  return sm.limits.barriers_per_sm / blocks;
}

// cudaFuncSetCacheConfig stands for a carve-out of 50 or 0, and shows only in the driver's
// occupancy.
void read_carveout(CUfunction function, const Profile& gpu, const Kernel& kernel, Launch& launch) {
  launch.carveout = preferred_carveout(function);
  if (launch.carveout || !launch.block || volume(*launch.block) == 0) return;
  const std::optional<Count> actual =
      driver_blocks_per_sm(function, volume(*launch.block), launch.dynamic_shared);
  const std::optional<Multiprocessor> sm = Multiprocessor::of(gpu);
  for (const Count percent : {50, 0}) {
    if (actual && actual < blocks_per_sm({gpu, sm, kernel, launch})) launch.carveout = percent;
  }
}

}  // namespace

Result<CUfunction> function_of(void* handle) {
  if (handle == nullptr) return invalid("the kernel handle is null");
  auto* function = static_cast<CUfunction>(handle);
  if (function_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS)) return function;
  GPUPROBE_TRY(
      cuda_result(GPUPROBE_CU(cuKernelGetFunction)(&function, static_cast<CUkernel>(handle)),
                  "the handle is not a kernel that this context can load"));
  return function;
}

const char* function_name([[maybe_unused]] CUfunction function) {
  const char* name = nullptr;
#if CUDA_VERSION >= 12030
  GPUPROBE_CU(cuFuncGetName)(&name, function);
#endif
  return name == nullptr ? "" : name;
}

std::optional<Count> driver_blocks_per_sm(CUfunction function, Threads block,
                                          Bytes dynamic_shared) {
  int blocks = 0;
  if (block > kMaxThreadsPerBlock ||
      GPUPROBE_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor)(
          &blocks, function, static_cast<int>(block), dynamic_shared) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  return blocks;
}

Residency ask_residency(CUfunction function, const Kernel& kernel, const Launch& launch) {
  Residency answers;
  const Threads threads = volume(launch.block.value_or(Dim3{0}));
  if (threads == 0 || threads > kMaxThreadsPerBlock || launch.dynamic_shared > kMiB) return answers;
  if (launch.cooperative)
    answers.blocks_per_sm = driver_blocks_per_sm(function, threads, launch.dynamic_shared);
  const Dim3* cluster = cluster_of(kernel, launch);
  if (cluster == nullptr || volume(*cluster) == 0 || volume(*cluster) > UINT16_MAX) return answers;
  const auto [x, y, z] = unsigned_sides(*cluster);
  const auto [width, height, depth] = unsigned_sides(launch.block.value());
  CUlaunchAttribute shape{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                          .value = {.clusterDim = {x, y, z}}};
  const CUlaunchConfig config{
      x, y, z, width, height, depth, unsigned(launch.dynamic_shared), nullptr, &shape, 1};
  int clusters = 0;
  const CUresult result = GPUPROBE_CU(cuOccupancyMaxActiveClusters)(&clusters, function, &config);
  if (result == CUDA_SUCCESS) answers.clusters = clusters;
  answers.cluster_refused = result == CUDA_ERROR_INVALID_CLUSTER_SIZE;
  return answers;
}

std::optional<Dim3> required_cluster(CUfunction function) {
  const auto side = [&](CUfunction_attribute attribute) {
    return function_attribute(function, attribute).value_or(0);
  };
  const Count width = side(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  if (width == 0) return std::nullopt;
  return Dim3{width, side(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
              side(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
}

Result<Kernel> read_function(CUfunction function, const Profile& gpu) {
  const auto get = [&](CUfunction_attribute attribute) {
    return function_attribute(function, attribute);
  };
  Kernel kernel{.name = function_name(function),
                .registers = get(CU_FUNC_ATTRIBUTE_NUM_REGS),
                .static_shared = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                .stack = get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
                .max_threads = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                .parameter_bytes = parameter_bytes(function)};
  if (!kernel.registers || !kernel.static_shared || !kernel.max_threads) {
    return invalid("the driver does not know this kernel handle");
  }
  // Only a target like sm_90a loads with more static shared memory than the default.
  kernel.arch = cat("sm_", get(CU_FUNC_ATTRIBUTE_BINARY_VERSION).value_or(0),
                    has_large_static(gpu, kernel) ? "a" : "");
  kernel.explicit_cluster = get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET) > 0;
  kernel.cluster = required_cluster(function);
  if (const std::optional<Multiprocessor> sm = Multiprocessor::of(gpu)) {
    if (kernel.max_threads < sm->max_threads(*kernel.registers)) {
      kernel.launch_bounds = kernel.max_threads;
    }
    kernel.barriers = limiting_barriers(function, *sm, kernel);
  }
  return kernel;
}

void read_function_state(CUfunction function, const Profile& gpu, const Kernel& kernel,
                         Launch& launch) {
  if (launch.dynamic_shared > 0) {
    launch.opt_in = function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    if (launch.opt_in == default_dynamic_shared(gpu, kernel) && !has_large_static(gpu, kernel))
      launch.opt_in.reset();
  }
  if (launch.cooperative && launch.block) read_carveout(function, gpu, kernel, launch);
  const Dim3* cluster = cluster_of(kernel, launch);
  if (cluster != nullptr && volume(*cluster) > kPortableClusterSize) {
    launch.non_portable_cluster =
        function_attribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) > 0;
  }
}

Result<> raise_attribute(CUfunction function, const Owner& owner, CUfunction_attribute attribute,
                         Count value) {
  const auto enough = [&] { return function_attribute(function, attribute) >= value; };
  if (enough()) return {};
  if (value > std::numeric_limits<int>::max()) return invalid("no GPU has that much shared memory");
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (int present = 0; owner.kernel != nullptr &&
                       GPUPROBE_CU(cuKernelGetAttribute)(&present, attribute, owner.kernel,
                                                         owner.device) == CUDA_SUCCESS &&
                       present < value) {
    GPUPROBE_CU(cuKernelSetAttribute)(attribute, int(value), owner.kernel, owner.device);
  }
  if (enough()) return {};
  return cuda_result(GPUPROBE_CU(cuFuncSetAttribute)(function, attribute, int(value)),
                     "the driver refuses the kernel's opt-in");
}

}  // namespace gpuprobe
