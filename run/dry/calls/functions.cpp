// A function's attributes, and its occupancy.
#include "core/rules/check.hpp"
#include "core/rules/rules.hpp"
#include "run/dry/calls/calls.hpp"
#include "run/dry/gpu/launches.hpp"
#include "run/ledger/opt_in.hpp"

namespace gpuprobe::dry {
namespace {

CUfunc_st& loadable(const void* handle) { return gpu().modules.loadable(handle); }

Threads largest_block(const Kernel& kernel) {
  return kernel.max_threads.value_or(safe_block_limit(gpu().card.multiprocessor.value(), kernel));
}

// Without ptxas, a kernel is said to use all the registers that it may. What a program then
// chooses is sure to fit.
Registers registers_of(const Kernel& kernel) {
  return kernel.registers.value_or(
      gpu().card.multiprocessor.value().limits.max_registers_per_thread);
}

Count attribute_of(const CUfunc_st& function, int attribute) {
  witness().adapted(Adaptation::kAskedArchitecture);
  const auto& [kernel, settings] = std::tie(function.kernel, function.settings);
  const Dim3 cluster = kernel.cluster.value_or(settings.cluster);
  // In the order of CUfunction_attribute.
  const std::array<Count, 16> values{
      largest_block(kernel),
      kernel.static_shared.value_or(0),
      0,
      kernel.stack.value_or(0),
      registers_of(kernel),
      function.ptx_architecture,
      kernel.image == ImageKind::kCubin ? parse_target(kernel.arch).value().sm
                                        : gpu().card.profile.compute_capability.value().sm(),
      0,
      settings.opt_in.value_or(default_dynamic_shared(gpu().card.profile, kernel).value_or(0)),
      settings.carveout.value_or(-1),
      kernel.explicit_cluster,
      cluster.x,
      cluster.y,
      cluster.z,
      settings.non_portable_cluster,
      settings.cluster_policy};
  require(attribute >= 0 && attribute < std::ssize(values));
  return values[attribute];
}

void opt_in(CUfunc_st& function, Bytes bytes) {
  require(bytes >= 0);
  const Profile& card = gpu().card.profile;
  if (bytes > max_dynamic_shared(card, function.kernel).value_or(kUnbounded)) {
    Finding finding = opt_in_refusal(card, function.kernel, bytes).value();
    finding.severity = Severity::kError;
    require_accepted({.verdict = Verdict::kFails, .findings = {finding}}, function.title());
  }
  function.settings.opt_in = bytes;
}

// The runtime numbers the attributes that can be set as the driver does.
void set_attribute(CUfunc_st& function, int attribute, int value) {
  FunctionSettings& settings = function.settings;
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return opt_in(function, value);
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      require(value >= -1 && value <= 100);
      if (settings.carveout.value_or(-1) != value) function.shapes.clear();
      settings.carveout = value < 0 ? std::nullopt : std::optional(value);
      return;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      require(!function.kernel.cluster, cudaErrorNotPermitted);
      require(value >= 0);
      settings.cluster[attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = value;
      return function.shapes.clear();
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      settings.non_portable_cluster = value != 0;
      return;
    default:
      require(attribute == CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
      settings.cluster_policy = value;
  }
}

void set_cache_config(CUfunc_st& function, int config) {
  if (std::exchange(function.settings.cache_config, config) != config) function.shapes.clear();
}

// cudaFuncAttributes, as far as every runtime has it.
struct RuntimeAttributes {
  // Shared, constant and local memory.
  std::array<Bytes, 3> sizes;
  std::array<int, 13> numbers;
};

RuntimeAttributes runtime_attributes(const CUfunc_st& function) {
  constexpr std::array kNumbers{0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 14};
  RuntimeAttributes attributes{{attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                                attribute_of(function, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES),
                                attribute_of(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)}};
  for (std::size_t i = 0; i < kNumbers.size(); ++i) {
    attributes.numbers[i] = static_cast<int>(attribute_of(function, kNumbers[i]));
  }
  return attributes;
}

int resident_blocks(const CUfunc_st& function, Threads block, std::size_t dynamic_shared) {
  require(block > 0);
  witness().adapted(Adaptation::kAskedLimits);
  Kernel kernel = function.kernel;
  kernel.registers = registers_of(kernel);
  const Launch launch = launch_of(
      function,
      with_settings(function, {.block = {block}, .dynamic_shared = to_bytes(dynamic_shared)}));
  return static_cast<int>(
      blocks_per_sm({gpu().card.profile, gpu().card.multiprocessor, kernel, launch}).value_or(0));
}

int multiprocessors() { return gpu().card.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT); }

// The largest block among those that keep the most threads resident, as cuda_occupancy.h finds it.
void best_block(int* grid, int* block, const CUfunc_st& function, CUoccupancyB2DSize shared_for,
                std::size_t shared, int limit) {
  require(limit >= 0);
  const Threads most = std::min(largest_block(function.kernel), limit == 0 ? kUnbounded : limit);
  required(grid) = required(block) = 0;
  for (Threads whole = round_up(most, kWarpSize); whole > 0; whole -= kWarpSize) {
    const int size = static_cast<int>(std::min(whole, most));
    const int blocks =
        resident_blocks(function, size, shared_for != nullptr ? shared_for(size) : shared);
    if (blocks * size > *grid * *block) std::tie(*grid, *block) = std::pair(blocks, size);
  }
  *grid *= multiprocessors();
}

std::size_t shared_for_blocks(const CUfunc_st& function, int blocks, int block) {
  require(blocks > 0 && resident_blocks(function, block, 0) >= blocks);
  Bytes fits = 0;
  for (Bytes step = kMiB; step > 0; step /= 2) {
    if (resident_blocks(function, block, fits + step) >= blocks) fits += step;
  }
  return fits;
}

int resident_clusters(const CUfunc_st& function, const CUlaunchConfig& config) {
  const Launch launch = launch_of(function, with_settings(function, shape_of(config)));
  const Dim3* cluster = cluster_of(function.kernel, launch);
  require(gpu().card.profile.cluster_launch == true, cudaErrorNotSupported);
  const Count size = cluster != nullptr ? volume(*cluster) : 0;
  const Count largest = launch.non_portable_cluster
                            ? gpu().card.multiprocessor.value().limits.max_cluster_size
                            : kPortableClusterSize;
  require(size > 0 && size <= largest, cudaErrorInvalidClusterSize);
  witness().unchecked(
      "how many clusters are resident depends on the chip, so the program was told a sure number");
  const int blocks = resident_blocks(function, volume(launch.block.value()), launch.dynamic_shared);
  const Count sure = sure_clustered_blocks(blocks, multiprocessors(), size) / size;
  return static_cast<int>(blocks > 0 ? std::max<Count>(1, sure) : 0);
}

void add_occupancy_calls(Calls& calls) {
  using Size = std::size_t;
  calls.add(
      "cuOccupancyMaxActiveBlocksPerMultiprocessor "
      "cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags "
      "cudaOccupancyMaxActiveBlocksPerMultiprocessor "
      "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
      [](int* blocks, const void* function, int block, Size shared) {
        required(blocks) = resident_blocks(loadable(function), block, shared);
      });
  calls.add(
      "cuOccupancyMaxPotentialBlockSize cuOccupancyMaxPotentialBlockSizeWithFlags",
      [](int* grid, int* block, const void* function, CUoccupancyB2DSize shared_for, Size shared,
         int limit) { best_block(grid, block, loadable(function), shared_for, shared, limit); });
  calls.add("cuOccupancyAvailableDynamicSMemPerBlock cudaOccupancyAvailableDynamicSMemPerBlock",
            [](Size* shared, const void* function, int blocks, int block) {
              required(shared) = shared_for_blocks(loadable(function), blocks, block);
            });
  calls.add("cuOccupancyMaxActiveClusters cudaOccupancyMaxActiveClusters",
            [](int* clusters, const void* function, const CUlaunchConfig* config) {
              required(clusters) = resident_clusters(loadable(function), required(config));
            });
  calls.add("cuOccupancyMaxPotentialClusterSize cudaOccupancyMaxPotentialClusterSize",
            [](int* size, const void* handle) {
              const CUfunc_st& function = loadable(handle);
              require(gpu().card.profile.cluster_launch == true, cudaErrorNotSupported);
              const Count largest = function.settings.non_portable_cluster
                                        ? gpu().card.multiprocessor.value().limits.max_cluster_size
                                        : kPortableClusterSize;
              required(size) = static_cast<int>(
                  function.kernel.cluster
                      ? volume(*function.kernel.cluster)
                      : std::min(largest, function.kernel.max_cluster_size.value_or(kUnbounded)));
            });
}

}  // namespace

void add_function_calls(Calls& calls) {
  using Handle = const void*;
  constexpr Needs kDriver = Needs::kDriver;
  add_occupancy_calls(calls);
  calls.add(
      "cuFuncGetAttribute cuKernelGetAttribute",
      [](int* value, int attribute, Handle function) {
        required(value) = static_cast<int>(attribute_of(loadable(function), attribute));
      },
      kDriver);
  calls.add("cudaFuncGetAttributes", [](RuntimeAttributes* attributes, Handle function) {
    required(attributes) = runtime_attributes(loadable(function));
  });
  calls.add(
      "cuFuncSetAttribute cudaFuncSetAttribute cudaKernelSetAttributeForDevice",
      [](Handle function, int attribute, int value) {
        set_attribute(loadable(function), attribute, value);
      },
      kDriver);
  calls.add(
      "cuKernelSetAttribute",
      [](int attribute, int value, Handle function) {
        set_attribute(loadable(function), attribute, value);
      },
      kDriver);
  calls.add(
      "cuFuncSetCacheConfig cuKernelSetCacheConfig cudaFuncSetCacheConfig",
      [](Handle function, int config) { set_cache_config(loadable(function), config); }, kDriver);
  calls.add("cuFuncSetSharedMemConfig cudaFuncSetSharedMemConfig cuFuncLoad",
            [](Handle function) { loadable(function); });
  calls.add("cuFuncIsLoaded", [](int* loaded) { required(loaded) = 1; });
  calls.add("cuKernelGetFunction",
            [](CUfunction* function, Handle kernel) { required(function) = &loadable(kernel); });
  calls.add(
      "cuFuncGetModule cuKernelGetLibrary",
      [](CUmodule* module, Handle function) { required(module) = loadable(function).module; },
      kDriver);
  calls.add(
      "cuFuncGetName cuKernelGetName cudaFuncGetName",
      [](const char** name, Handle function) {
        required(name) = gpu().modules.function_of(function).kernel.name.c_str();
      },
      kDriver);
  calls.add(
      "cuFuncGetParamInfo cuKernelGetParamInfo cudaFuncGetParamInfo",
      [](Handle handle, std::size_t index, std::size_t* offset, std::size_t* size) {
        const auto& parameters = loadable(handle).parameters;
        if (!parameters) throw NotModelled{"without ptxas"};
        require(index < parameters->size());
        give(offset, (*parameters)[index].offset);
        give(size, (*parameters)[index].size);
      },
      kDriver);
}

}  // namespace gpuprobe::dry
