#include "run/guard/calls.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "run/guard/cupti/listener.hpp"
#include "run/guard/disguise.hpp"
#include "run/guard/launch_calls.hpp"
#include "run/guard/launches.hpp"
#include "run/guard/memory_calls.hpp"
#include "run/guard/other_card.hpp"
#include "run/ledger/libraries.hpp"

namespace gpuprobe {
namespace {

using cupti::Call;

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
  if (call.succeeded()) guard.code.derive(*handle, parent, name);
  if (*call.result != CUDA_ERROR_NO_BINARY_FOR_GPU) return;
  guard.code.derive(nullptr, parent);
  state.unloadable = name;
}
void unloaded(Guard& guard, const Call&, void* handle) {
  Repeats::forget_all();
  const ModuleCode* code = guard.code.find(handle);
  guard.attributes.erase(code);
  for (const auto& [address, context] : guard.contexts) {
    if (!context) continue;
    context->forget_handles();
    if (code != nullptr) context->memory.remove_module(code);
  }
  guard.code.unload(handle);
}

// `device` is given if the value is set on a CUkernel.
void attribute_set(Guard& guard, const Call& call, CallState& state, void* handle, int attribute,
                   int value, std::optional<CUdevice> device) {
  if (call.succeeded()) {
    // Libraries set the same value before every launch.
    KernelAttributes* seen = guard.attributes_of(handle);
    const bool changed =
        seen == nullptr || (device ? seen->set_on_kernel(*device, attribute, value)
                                   : seen->set_on_function(call.context_id, attribute, value));
    // A repair may have changed the value unseen.
    if (changed || guard.settings.repair) guard.attribute_changed();
  } else if (*call.result == CUDA_ERROR_INVALID_VALUE && value > 0 &&
             attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    opt_in_refused(guard, call, state, handle, value);
  }
}
void function_attribute_set(Guard& guard, const Call& call, CallState& state) {
  const auto [handle, attribute, value] = call.arguments<void*, int, int>();
  attribute_set(guard, call, state, handle, attribute, value, std::nullopt);
}
void kernel_attribute_set(Guard& guard, const Call& call, CallState& state) {
  const auto [attribute, value, handle, device] = call.arguments<int, int, void*, CUdevice>();
  attribute_set(guard, call, state, handle, attribute, value, device);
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
  if (const auto& context = guard.context_of(call))
    context->graph_launched(stream_meant(call, stream));
}
void stream_synchronised(Guard& guard, const Call& call, CUstream stream) {
  if (const auto& context = guard.context_of(call))
    context->synchronised(stream_meant(call, stream));
  if (guard.captures == 0) guard.timer.collect(guard.journal);
}
void copied_to_host(Guard& guard, const Call& call) { stream_synchronised(guard, call, nullptr); }
void synchronised(Guard& guard, const Call& call) {
  if (const auto& context = guard.context_of(call)) context->synchronised();
  guard.timer.collect(guard.journal);
}

// Triton compiles for the real GPU, and then refuses its own kernel if that needs more shared
// memory than it is told of. It loads and launches nothing, so its question is all that the guard
// sees.
bool is_tritons_question(const CallState& state, int attribute) {
  return attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN &&
         state.runtime_function == nullptr && !state.runtime_start.under_way() &&
         !loaded_libraries("libtriton").empty() && !is_nvidia_library(calling_library());
}
void told_attribute(Guard& guard, const Call& call, CallState& state) {
  const auto [value, attribute, device] = call.arguments<int*, int, CUdevice>();
  if (!call.succeeded()) return;
  disguise_attribute(guard.settings.as.value(), attribute, *value);
  if (!is_tritons_question(state, attribute)) return;
  if (const Profile* real = guard.real_device(device)) {
    report_undecided(guard, *real, Adaptation::kCompiledAtRunTime);
  }
}
void told_properties(Guard& guard, const Call& call, void* properties, int device) {
  if (const Profile* real = guard.real_device(device)) {
    disguise_properties(guard.settings.as.value(), *real, call.function, properties);
  }
}
void told_total_memory(Guard& guard, const Call&, std::size_t* total) {
  disguise_total_memory(guard.settings.as.value(), *total);
}
void told_memory(Guard& guard, const Call& call, std::size_t* free, std::size_t* total) {
  const auto& context = guard.context_of(call);
  if (total != nullptr) disguise_total_memory(guard.settings.as.value(), *total);
  if (free == nullptr) return;
  disguise_free_memory(guard.card_memory.value(),
                       context ? context->memory.held() : ProgramMemory{}, *free);
}
void told_occupancy(Guard& guard, const Call& call, int* blocks, void* handle, int block,
                    std::size_t shared) {
  const auto& context = guard.context_of(call);
  if (!context) return;
  disguise_occupancy(*guard.function(*context, handle, nullptr).kernel, block, as_bytes(shared),
                     *blocks);
}
// The block suits any card. The grid that fills the GPU does not, and may be launched
// cooperatively.
void told_best_block(Guard& guard, const Call& call, int* grid, int* block, void* handle,
                     CUoccupancyB2DSize shared_of, std::size_t shared) {
  const auto& context = guard.context_of(call);
  if (!context || *block <= 0) return;
  disguise_full_grid(*guard.function(*context, handle, nullptr).kernel, *block,
                     as_bytes(shared_of != nullptr ? shared_of(*block) : shared), *grid);
}

constexpr NamedHooks kAlways[] = {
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
    {"cuModuleGetLoadingMode", {.starts_runtime = true}},
    {"cuStreamBeginCapture", kOnSuccess<capture_began>},
    {"cuStreamBeginCaptureToGraph", kOnSuccess<capture_began>},
    {"cuStreamEndCapture", {capture_ended}},
    {"cuGraphLaunch", kOnSuccess<graph_launched>},
    {"cuStreamSynchronize", kOnSuccess<stream_synchronised>},
    {"cuMemcpyDtoH", kOnSuccess<copied_to_host>},
    {"cuCtxSynchronize", kOnSuccess<synchronised>},
};

constexpr NamedHooks kAsAnotherCard[] = {
    {"cuDeviceGetAttribute", {told_attribute}},
    {"cudaDeviceGetAttribute", {told_attribute}},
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
         name == "cuMemGetInfo" || name == "cuDeviceTotalMem" || name == "cuArrayCreate" ||
         name == "cuArray3DCreate" || name.starts_with("cu64");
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

}  // namespace

std::optional<Hooks> find_hooks(std::span<const NamedHooks> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &NamedHooks::first);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Hooks> hooks_for(std::string_view name, const GuardSettings& settings) {
  if (is_obsolete(name)) return std::nullopt;
  const std::string_view plain = cupti::plain_name(name);
  std::optional<Hooks> hooks = launch_hooks(name);
  if (!hooks) hooks = memory_hooks(plain);
  if (!hooks) hooks = find_hooks(kAlways, plain);
  if (!hooks && settings.as) hooks = find_hooks(kAsAnotherCard, plain);
  const ReadQuery read_query = query_reader(plain);
  if (!hooks && (read_query != nullptr || !only_asks(plain))) hooks.emplace();
  if (hooks) hooks->read_query = read_query;
  return hooks;
}

}  // namespace gpuprobe
