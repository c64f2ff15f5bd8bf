#include "run/guard/launch_calls.hpp"

#include <algorithm>

#include "cuda/driver.hpp"
#include "cuda/trial_graph.hpp"
#include "run/guard/cupti/listener.hpp"
#include "run/guard/driver_thread.hpp"
#include "run/guard/failures.hpp"
#include "run/guard/launches.hpp"
#include "run/guard/memory_calls.hpp"
#include "run/ledger/launch_attributes.hpp"

namespace gpuprobe {
namespace {

using cupti::Call;

// As dim3, and as three unsigned arguments in a row.
struct Extent {
  unsigned x, y, z;
  Dim3 dim3() const { return {x, y, z}; }
};

template <bool kCooperative>
std::optional<LaunchCall> launch_kernel(const Call& call) {
  const auto [handle, grid, block, shared, stream, each] =
      call.arguments<void*, Extent, Extent, unsigned, CUstream, void**>();
  LaunchCall launch{handle,
                    {.grid = grid.dim3(),
                     .block = block.dim3(),
                     .dynamic_shared = shared,
                     .cooperative = kCooperative},
                    stream_meant(call, stream),
                    {each}};
  if (!kCooperative && each == nullptr) {
    launch.arguments.extra =
        std::get<6>(call.arguments<void*, Extent, Extent, unsigned, CUstream, void**, void**>());
  }
  return launch;
}

std::optional<LaunchCall> launch_kernel_ex(const Call& call) {
  const auto [config, handle, each, extra] =
      call.arguments<const CUlaunchConfig*, void*, void**, void**>();
  if (config == nullptr) return std::nullopt;
  LaunchShape shape{{config->gridDimX, config->gridDimY, config->gridDimZ},
                    {config->blockDimX, config->blockDimY, config->blockDimZ},
                    config->sharedMemBytes};
  add_launch_attributes(shape, config->attrs, config->numAttrs);
  return LaunchCall{handle, shape, stream_meant(call, config->hStream), {each, extra}};
}

// Every version of a kernel node's parameters starts alike. Only later ones can lack `func`.
LaunchCall node_launch(const CUDA_KERNEL_NODE_PARAMS_v2& node, bool first_version) {
  const bool has_kernel = node.func == nullptr && !first_version;
  return {.handle = has_kernel ? static_cast<void*>(node.kern) : node.func,
          .shape = {{node.gridDimX, node.gridDimY, node.gridDimZ},
                    {node.blockDimX, node.blockDimY, node.blockDimZ},
                    node.sharedMemBytes},
          .arguments = {node.kernelParams, node.extra},
          .graph_node = true};
}

// In a call that changes a node, the node comes just before its parameters, which are the second
// or third argument. A call that adds a node has them later.
template <std::size_t kPosition>
std::optional<LaunchCall> kernel_node(const Call& call, const void* parameters) {
  if (parameters == nullptr) return std::nullopt;
  const std::string_view function = call.function;
  const bool first_version =
      function.find("KernelNode") != function.npos && !function.ends_with("_v2");
  LaunchCall launch =
      node_launch(*static_cast<const CUDA_KERNEL_NODE_PARAMS_v2*>(parameters), first_version);
  if (kPosition <= 2) launch.changed_node = call.pointer_at<kPosition - 1>();
  return launch;
}

template <std::size_t kPosition>
std::optional<LaunchCall> kernel_node_at(const Call& call) {
  return kernel_node<kPosition>(call, call.pointer_at<kPosition>());
}

std::optional<LaunchCall> new_kernel_node(const Call& call) {
  std::optional<LaunchCall> launch = kernel_node_at<4>(call);
  if (launch) launch->trial = is_trial_node(call.pointer_at<2>(), call.pointer_at<4>());
  return launch;
}

// CUgraphNodeParams is a type, three reserved words, and then that type's parameters.
const void* parameters_if(CUgraphNodeType type, const void* node) {
  const auto* words = static_cast<const int*>(node);
  return words != nullptr && words[0] == type ? words + 4 : nullptr;
}

template <std::size_t kPosition>
std::optional<LaunchCall> any_node_at(const Call& call) {
  return kernel_node<kPosition>(
      call, parameters_if(CU_GRAPH_NODE_TYPE_KERNEL, call.pointer_at<kPosition>()));
}

template <std::size_t kPosition>
void after_new_node(Guard& guard, const Call& call, CallState& state) {
  const void* allocation =
      parameters_if(CU_GRAPH_NODE_TYPE_MEM_ALLOC, call.pointer_at<kPosition>());
  if (allocation != nullptr) return allocation_node_added(guard, call, state, allocation);
  after_launch(guard, call, state);
}

// The node may have come from a capture or a clone, so only the driver knows its launch.
void node_attribute_set(Guard& guard, const Call& call, CallState& state) {
  const auto [node, id, value] = call.arguments<CUgraphNode, int, const CUlaunchAttributeValue*>();
  if (std::exchange(state.after_trial, false)) {
    state.failure_reported = true;
    return;
  }
  if (value == nullptr || std::ranges::count(kJudgedAttributes, id) == 0) return;
  guard.has_node_attributes = true;
  const auto read = [node = node]() -> std::optional<LaunchCall> {
    CUDA_KERNEL_NODE_PARAMS_v2 parameters{};
    if (GPUPROBE_CU(cuGraphKernelNodeGetParams)(node, &parameters) != CUDA_SUCCESS) return {};
    return node_launch(parameters, false);
  };
  std::optional<LaunchCall> launch = ask_driver(call.context, read).value_or(std::nullopt);
  if (!launch) return;
  add_node_attributes(call.context, node, *launch);
  add_launch_attribute(launch->shape, id, *value);
  before_launch(guard, call, state, *launch);
  after_launch(guard, call, state);
}

// Before CUDA 13 the runtime refuses a bad grid or block itself, and the driver hears nothing.
void refused_by_runtime(Guard& guard, const Call& call, CallState& state,
                        const LaunchCall& launch) {
  before_launch(guard, call, state, launch);
  after_launch(guard, call, state);
}

bool driver_heard(const Call& call, const CallState& state) {
  return call.succeeded() || state.launch_seen || is_fault(*call.result);
}

void runtime_launch(Guard& guard, const Call& call, CallState& state) {
  if (driver_heard(call, state)) return;
  const auto [function, grid, block, each, shared] =
      call.arguments<void*, Extent, Extent, void**, std::size_t>();
  refused_by_runtime(guard, call, state, {.shape = {grid.dim3(), block.dim3(), as_bytes(shared)}});
}

void runtime_launch_ex(Guard& guard, const Call& call, CallState& state) {
  struct Config {
    Extent grid, block;
    std::size_t shared;
    CUstream stream;
    const CUlaunchAttribute* attributes;
    unsigned count;
  };
  const auto [config] = call.arguments<const Config*>();
  if (driver_heard(call, state) || config == nullptr) return;
  LaunchCall launch{.shape = {config->grid.dim3(), config->block.dim3(), as_bytes(config->shared)}};
  add_launch_attributes(launch.shape, config->attributes, config->count);
  refused_by_runtime(guard, call, state, launch);
}

constexpr NamedHooks kLaunchCalls[] = {
    {"cuLaunchKernel", {after_launch, launch_kernel<false>}},
    {"cuLaunchCooperativeKernel", {after_launch, launch_kernel<true>}},
    {"cuLaunchKernelEx", {after_launch, launch_kernel_ex}},
    {"cuGraphAddKernelNode", {after_launch, new_kernel_node}},
    {"cuGraphKernelNodeSetParams", {after_launch, kernel_node_at<1>}},
    {"cuGraphExecKernelNodeSetParams", {after_launch, kernel_node_at<2>}},
    {"cuGraphNodeSetParams", {after_launch, any_node_at<1>}},
    {"cuGraphExecNodeSetParams", {after_launch, any_node_at<2>}},
    {"cudaLaunchKernel", {runtime_launch}},
    {"cudaLaunchCooperativeKernel", {runtime_launch}},
    {"cudaLaunchKernelExC", {runtime_launch_ex}},
};

// Unlike those above, these may have work to do after any success. They go by their full names.
constexpr NamedHooks kGraphCalls[] = {
    {"cuGraphAddNode_v2", {after_new_node<5>, any_node_at<5>}},
    {"cuGraphAddNode", {after_new_node<4>, any_node_at<4>}},
    {"cuGraphKernelNodeSetAttribute", {node_attribute_set}},
};

}  // namespace

std::optional<Hooks> launch_hooks(std::string_view name) {
  std::optional<Hooks> hooks = find_hooks(kLaunchCalls, cupti::plain_name(name));
  if (!hooks) return find_hooks(kGraphCalls, name);
  hooks->is_launch = true;
  return hooks;
}

void add_node_attributes(CUcontext context, const void* node, LaunchCall& launch) {
  const auto read = [node, launch] {
    using GetAttribute = CUresult (*)(const void* node, int id, CUlaunchAttributeValue*);
    static const GetAttribute get =
        driver_function(GetAttribute{}, "cuGraphKernelNodeGetAttribute");
    LaunchCall whole = launch;
    for (const int id : kJudgedAttributes) {
      CUlaunchAttributeValue value{};
      if (get(node, id, &value) == CUDA_SUCCESS) add_launch_attribute(whole.shape, id, value);
    }
    // A cluster of one block asks nothing of the GPU, and may only be the driver's default.
    if (whole.shape.cluster == Dim3{}) whole.shape.cluster = launch.shape.cluster;
    return whole;
  };
  launch = ask_driver(context, read).value_or(launch);
}

CUstream stream_meant(const Call& call, CUstream stream) {
  if (stream != nullptr) return stream;
  const std::string_view function = call.function;
  return function.ends_with("_ptsz") || function.ends_with("_ptds") ? CU_STREAM_PER_THREAD
                                                                    : CU_STREAM_LEGACY;
}

}  // namespace gpuprobe
