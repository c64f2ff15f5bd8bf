// Contexts, and their limits.
#include "core/base/numbers.hpp"
#include "run/dry/calls/calls.hpp"

namespace gpuprobe::dry {
namespace {

Contexts& contexts_of(int device) {
  require(device == 0, cudaErrorInvalidDevice);
  return gpu().contexts;
}

std::size_t limit_of(int limit) {
  if (limit == CU_LIMIT_STACK_SIZE) return gpu().memory.stack_limit();
  // By CUlimit: the stack, printf's buffer, the heap, then limits of the device runtime and of L2.
  constexpr std::array<std::size_t, 7> kDefaults{0, kMiB, 8 * kMiB, 2, 2048, 64, 0};
  require(limit >= 0 && limit < std::ssize(kDefaults), cudaErrorUnsupportedLimit);
  return gpu().contexts.current().limits.emplace(limit, kDefaults[limit]).first->second;
}

void set_limit(int limit, std::size_t value) {
  limit_of(limit);
  if (limit == CU_LIMIT_STACK_SIZE) return gpu().memory.set_stack_limit(to_bytes(value));
  if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) gpu().memory.set_heap_limit(to_bytes(value));
  gpu().contexts.current().limits[limit] = value;
}

void add_creation_calls(Calls& calls) {
  constexpr Needs kDriver = Needs::kDriver;
  calls.add(
      "cuCtxCreate_v2",
      [](CUcontext* context, unsigned flags, int device) {
        required(context) = contexts_of(device).create(flags);
      },
      kDriver);
  calls.add(
      "cuCtxCreate_v3",
      [](CUcontext* context, void*, int affinities, unsigned flags, int device) {
        if (affinities > 0) throw NotModelled{"with a share of the multiprocessors"};
        required(context) = contexts_of(device).create(flags);
      },
      kDriver);
  calls.add(
      "cuCtxCreate_v4",
      [](CUcontext* context, void* const* affinities, unsigned flags, int device) {
        if (affinities != nullptr && *affinities != nullptr) {
          throw NotModelled{"with a share of the multiprocessors"};
        }
        required(context) = contexts_of(device).create(flags);
      },
      kDriver);
  calls.add(
      "cuCtxDestroy cuCtxDestroy_v2", [](CUcontext context) { gpu().contexts.destroy(context); },
      kDriver);
  calls.add(
      "cuDevicePrimaryCtxRetain",
      [](CUcontext* context, int device) {
        required(context) = contexts_of(device).retain_primary();
      },
      kDriver);
  calls.add(
      "cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2",
      [](int device) { contexts_of(device).release_primary(); }, kDriver);
  calls.add(
      "cuDevicePrimaryCtxReset cuDevicePrimaryCtxReset_v2",
      [](int device) { contexts_of(device).reset_primary(); }, kDriver);
  calls.add(
      "cudaDeviceReset cudaThreadExit", [] { gpu().contexts.reset_primary(); }, kDriver);
  calls.add(
      "cuDevicePrimaryCtxGetState",
      [](int device, unsigned* flags, int* active) {
        required(flags) = contexts_of(device).primary().flags;
        required(active) = contexts_of(device).primary_is_active();
      },
      kDriver);
  calls.add(
      "cuDevicePrimaryCtxSetFlags cuDevicePrimaryCtxSetFlags_v2",
      [](int device, unsigned flags) { contexts_of(device).primary().flags = flags; }, kDriver);
  calls.add(
      "cudaSetDevice cudaInitDevice",
      [](int device) {
        contexts_of(device).set_current(&gpu().contexts.primary());
        gpu().contexts.make_primary_current_if_none();
      },
      kDriver);
}

}  // namespace

void add_context_calls(Calls& calls) {
  constexpr Needs kDriver = Needs::kDriver;
  add_creation_calls(calls);
  calls.add(
      "cuCtxGetCurrent",
      [](CUcontext* context) { required(context) = gpu().contexts.current_or_null(); }, kDriver);
  calls.add(
      "cuCtxSetCurrent", [](CUcontext context) { gpu().contexts.set_current(context); }, kDriver);
  calls.add(
      "cuCtxPushCurrent cuCtxPushCurrent_v2",
      [](CUcontext context) { gpu().contexts.push(context); }, kDriver);
  calls.add(
      "cuCtxPopCurrent cuCtxPopCurrent_v2",
      [](CUcontext* context) { give(context, gpu().contexts.pop()); }, kDriver);
  // Older bindings find the second form by its name, and call it with no context.
  calls.add(
      "cuCtxGetDevice cuCtxGetDevice_v2",
      [](int* device) {
        if (this_call->name == "cuCtxGetDevice") gpu().contexts.current();
        required(device) = 0;
      },
      kDriver);
  calls.add(
      "cuCtxGetId",
      [](CUcontext context, unsigned long long* id) {
        required(id) = gpu().contexts.at(context).id;
      },
      kDriver);
  calls.add(
      "cuCtxGetApiVersion", [](CUcontext, unsigned* version) { required(version) = 3020; },
      kDriver);
  calls.add("cuCtxGetFlags cudaGetDeviceFlags",
            [](unsigned* flags) { required(flags) = gpu().contexts.current().flags; });
  calls.add("cuCtxSetFlags cudaSetDeviceFlags",
            [](unsigned flags) { gpu().contexts.current().flags = flags; });
  calls.add("cuCtxSynchronize cuCtxSynchronize_v2 cudaDeviceSynchronize cudaThreadSynchronize", [] {
    gpu().streams.forbid_during_capture();
    gpu().memory.host_waited();
  });

  calls.add("cuCtxGetLimit cudaDeviceGetLimit cudaThreadGetLimit",
            [](std::size_t* value, int limit) { required(value) = limit_of(limit); });
  calls.add("cuCtxSetLimit cudaDeviceSetLimit cudaThreadSetLimit",
            [](int limit, std::size_t value) { set_limit(limit, value); });
  calls.add("cuCtxGetCacheConfig cudaDeviceGetCacheConfig",
            [](int* config) { required(config) = gpu().contexts.current().cache_config; });
  calls.add("cuCtxSetCacheConfig cudaDeviceSetCacheConfig",
            [](int config) { gpu().contexts.current().cache_config = config; });
  calls.add("cuCtxGetSharedMemConfig cudaDeviceGetSharedMemConfig",
            [](int* config) { required(config) = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE; });
  calls.add(
      "cuCtxSetSharedMemConfig cudaDeviceSetSharedMemConfig cuCtxResetPersistingL2Cache "
      "cudaCtxResetPersistingL2Cache",
      [] {});
  calls.add("cuCtxGetStreamPriorityRange cudaDeviceGetStreamPriorityRange",
            [](int* least, int* greatest) {
              give(least, 0);
              give(greatest, kGreatestPriority);
            });
  // As on a card without MPS, whose contexts all have the whole of it.
  calls.add("cuCtxGetExecAffinity", [] { throw Failure{cudaErrorUnsupportedExecAffinity}; });
  calls.add("cuCtxGetDevResource", [] { throw Failure{cudaErrorNotSupported}; });
}

}  // namespace gpuprobe::dry
