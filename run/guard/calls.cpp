#include "run/guard/calls.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "run/guard/cupti/listener.hpp"
#include "run/guard/disguise.hpp"
#include "run/guard/launch_calls.hpp"
#include "run/guard/launches.hpp"
#include "run/guard/memory.hpp"

namespace gpuprobe {
namespace {

using cupti::Call;

// Makes a hook of a function that is called only after a success, with the call's first arguments.
template <auto kFunction, class... Types>
void with_arguments(Guard& guard, const Call& call, CallState&) {
  if (!call.succeeded()) return;
  std::apply([&](auto... values) { kFunction(guard, call, values...); },
             call.arguments<Types...>());
}
template <auto kFunction, class... Types>
constexpr Hooks hooks_of(void (*)(Guard&, const Call&, Types...)) {
  return {with_arguments<kFunction, Types...>};
}
template <auto kFunction>
constexpr Hooks kOnSuccess = hooks_of<kFunction>(kFunction);

void loaded(Guard& guard, const Call&, void** handle, const void* image) {
  guard.code.load(*handle, image);
}
void loaded_file(Guard& guard, const Call&, void** handle, const char* path) {
  guard.code.load_file(*handle, path);
}
void derived(Guard& guard, const Call&, void** handle, void* parent) {
  guard.code.derive(*handle, parent);
}
void kernel_found(Guard& guard, const Call& call, CallState& state) {
  const auto [handle, parent, name] = call.arguments<void**, void*, const char*>();
  if (call.succeeded()) guard.code.derive(*handle, parent);
  if (*call.result != CUDA_ERROR_NO_BINARY_FOR_GPU) return;
  guard.code.derive(nullptr, parent);
  state.unloadable = name;
}
void unloaded(Guard& guard, const Call&, void* handle) {
  Repeats::forget_all();
  guard.code.unload(handle);
  for (const auto& [context, watched] : guard.contexts) {
    if (watched) watched->context.forget_handles();
  }
}

void attribute_set(Guard& guard, const Call& call, CallState& state, void* handle, int attribute,
                   int value) {
  guard.attribute_changed();
  if (*call.result == CUDA_ERROR_INVALID_VALUE && value > 0 &&
      attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    opt_in_refused(guard, call, state, handle, value);
  }
}
void function_attribute_set(Guard& guard, const Call& call, CallState& state) {
  const auto [handle, attribute, value] = call.arguments<void*, int, int>();
  attribute_set(guard, call, state, handle, attribute, value);
}
void kernel_attribute_set(Guard& guard, const Call& call, CallState& state) {
  const auto [attribute, value, handle] = call.arguments<int, int, void*>();
  attribute_set(guard, call, state, handle, attribute, value);
}
void limit_set(Guard& guard, const Call& call, CUlimit limit) {
  const auto& watched = guard.watch(call);
  if (watched && limit == CU_LIMIT_STACK_SIZE) watched->context.stack_limit_set = true;
}

Bytes as_bytes(std::size_t size) {
  return static_cast<Bytes>(std::min<std::size_t>(size, kUnbounded));
}
void allocated(Guard& guard, const Call& call, CallState& state) {
  const auto [key, size] = call.arguments<std::uint64_t*, std::size_t>();
  after_allocation(guard, call, state, as_bytes(size), call.succeeded() ? *key : 0);
}
void allocated_rows(Guard& guard, const Call& call, CallState& state) {
  const auto [key, pitch, width, height] =
      call.arguments<std::uint64_t*, std::size_t*, std::size_t, std::size_t>();
  const Bytes bytes =
      saturating_multiply(as_bytes(call.succeeded() ? *pitch : width), as_bytes(height));
  after_allocation(guard, call, state, bytes, call.succeeded() ? *key : 0);
}

void capture_began(Guard& guard, const Call&) {
  ++guard.captures;
  Repeats::forget_all();
}
// A capture that has failed ends too.
void capture_ended(Guard& guard, const Call& call, CallState&) {
  if (*call.result != CUDA_ERROR_ILLEGAL_STATE)
    guard.captures = std::max<Count>(0, guard.captures - 1);
}
void graph_launched(Guard& guard, const Call& call, CUgraphExec, CUstream stream) {
  if (const auto& watched = guard.watch(call))
    watched->context.graph_launched(stream_meant(call, stream));
}
void stream_synchronised(Guard& guard, const Call& call, CUstream stream) {
  const auto& watched = guard.watch(call);
  if (!watched) return;
  watched->context.synchronised(stream_meant(call, stream));
  if (guard.captures == 0) watched->stopwatch.collect(guard.journal);
}
void copied_to_host(Guard& guard, const Call& call) { stream_synchronised(guard, call, nullptr); }
void synchronised(Guard& guard, const Call& call) {
  const auto& watched = guard.watch(call);
  if (!watched) return;
  watched->context.synchronised();
  watched->stopwatch.collect(guard.journal);
}

void told_attribute(Guard& guard, const Call&, int* value, int attribute) {
  disguise_attribute(*guard.settings.as, attribute, *value);
}
void told_properties(Guard& guard, const Call&, void* properties, int device) {
  disguise_properties(*guard.settings.as, device, properties);
}
void told_total_memory(Guard& guard, const Call&, std::size_t* total) {
  disguise_memory(*guard.settings.as, 0, nullptr, total);
}
void told_memory(Guard& guard, const Call& call, std::size_t* free, std::size_t* total) {
  const auto& watched = guard.watch(call);
  disguise_memory(*guard.settings.as, watched ? watched->context.allocated : 0, free, total);
}
void told_occupancy(Guard& guard, const Call& call, int* blocks, void* handle, int block,
                    std::size_t shared) {
  const auto& watched = guard.watch(call);
  if (!watched) return;
  disguise_occupancy(*guard.function(watched->context, handle, nullptr).kernel, block,
                     as_bytes(shared), *blocks);
}
// The block suits any card. The grid that fills the GPU does not, and may be launched
// cooperatively.
void told_best_block(Guard& guard, const Call& call, int* grid, int* block, void* handle,
                     CUoccupancyB2DSize shared_of, std::size_t shared) {
  const auto& watched = guard.watch(call);
  if (!watched || *block <= 0) return;
  disguise_full_grid(*guard.function(watched->context, handle, nullptr).kernel, *block,
                     as_bytes(shared_of != nullptr ? shared_of(*block) : shared), *grid);
}

using Entry = std::pair<std::string_view, Hooks>;

constexpr Entry kAlways[] = {
    {"cuModuleLoadData", kOnSuccess<loaded>},
    {"cuModuleLoadDataEx", kOnSuccess<loaded>},
    {"cuModuleLoadFatBinary", kOnSuccess<loaded>},
    {"cuLibraryLoadData", kOnSuccess<loaded>},
    {"cuModuleLoad", kOnSuccess<loaded_file>},
    {"cuLibraryLoadFromFile", kOnSuccess<loaded_file>},
    {"cuModuleGetFunction", {kernel_found}},
    {"cuLibraryGetKernel", {kernel_found}},
    {"cuLibraryGetModule", kOnSuccess<derived>},
    {"cuKernelGetFunction", kOnSuccess<derived>},
    {"cuModuleUnload", kOnSuccess<unloaded>},
    {"cuLibraryUnload", kOnSuccess<unloaded>},
    {"cuFuncSetAttribute", {function_attribute_set}},
    {"cuKernelSetAttribute", {kernel_attribute_set}},
    {"cuCtxSetLimit", kOnSuccess<limit_set>},
    {"cuMemAlloc", {allocated}},
    {"cuMemAllocAsync", {allocated}},
    {"cuMemAllocFromPoolAsync", {allocated}},
    {"cuMemCreate", {allocated}},
    {"cuMemAllocPitch", {allocated_rows}},
    {"cuStreamBeginCapture", kOnSuccess<capture_began>},
    {"cuStreamBeginCaptureToGraph", kOnSuccess<capture_began>},
    {"cuStreamEndCapture", {capture_ended}},
    {"cuGraphLaunch", kOnSuccess<graph_launched>},
    {"cuStreamSynchronize", kOnSuccess<stream_synchronised>},
    {"cuMemcpyDtoH", kOnSuccess<copied_to_host>},
    {"cuCtxSynchronize", kOnSuccess<synchronised>},
};

constexpr Entry kAsAnotherCard[] = {
    {"cuMemFree", kOnSuccess<after_free>},
    {"cuMemFreeAsync", kOnSuccess<after_free>},
    {"cuMemRelease", kOnSuccess<after_free>},
    {"cuDeviceGetAttribute", kOnSuccess<told_attribute>},
    {"cudaDeviceGetAttribute", kOnSuccess<told_attribute>},
    {"cudaGetDeviceProperties", kOnSuccess<told_properties>},
    {"cuDeviceTotalMem", kOnSuccess<told_total_memory>},
    {"cuMemGetInfo", kOnSuccess<told_memory>},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessor", kOnSuccess<told_occupancy>},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", kOnSuccess<told_occupancy>},
    {"cuOccupancyMaxPotentialBlockSize", kOnSuccess<told_best_block>},
    {"cuOccupancyMaxPotentialBlockSizeWithFlags", kOnSuccess<told_best_block>},
};

// Before CUDA 3.2 these took 32-bit sizes, and their present forms end in _v2.
bool is_obsolete(std::string_view name) {
  return name == "cuMemAlloc" || name == "cuMemAllocPitch" || name == "cuMemFree" ||
         name == "cuMemGetInfo" || name == "cuDeviceTotalMem" || name.starts_with("cu64");
}

// Calls that only ask, where failing is an answer, or that return no error code. They are also the
// ones that frameworks make around every launch.
bool only_asks(std::string_view name) {
  for (const std::string_view part :
       {"Get", "Occupancy", "IsCapturing", "PeekAt", "CreateChannelDesc", "CtxPush", "CtxPop",
        "CtxSetCurrent", "CallConfiguration", "ExchangeStreamCaptureMode", "IsLoaded", "RegisterF",
        "RegisterVar", "RegisterHostVar", "RegisterManagedVar", "RegisterUnified", "InitModule",
        "UnregisterFat"}) {
    if (name.find(part) != std::string_view::npos) return true;
  }
  return false;
}

std::optional<Hooks> find(std::span<const Entry> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Entry::first);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::optional<Hooks> hooks_for(std::string_view name, const GuardSettings& settings) {
  if (is_obsolete(name)) return std::nullopt;
  const std::string_view plain = cupti::plain_name(name);
  std::optional<Hooks> hooks = launch_hooks(name);
  if (!hooks) hooks = find(kAlways, plain);
  if (!hooks && settings.as) hooks = find(kAsAnotherCard, plain);
  if (!hooks && !only_asks(plain)) hooks.emplace();
  return hooks;
}

}  // namespace gpuprobe
