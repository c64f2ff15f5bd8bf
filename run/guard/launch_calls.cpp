#include "run/guard/launch_calls.hpp"

#include "cuda/trial_graph.hpp"
#include "run/guard/cupti/listener.hpp"
#include "run/guard/failures.hpp"
#include "run/guard/launches.hpp"

namespace gpuprobe {
namespace {

using cupti::Call;

// As dim3, and as three unsigned arguments in a row.
struct Extent {
  unsigned x, y, z;
  Dim3 dim3() const { return {x, y, z}; }
};

// The runtime's launch attributes are laid out and numbered as the driver's.
void add_attributes(LaunchShape& shape, const CUlaunchAttribute* attributes, unsigned count) {
  for (const CUlaunchAttribute& attribute :
       std::span(attributes, attributes != nullptr ? count : 0)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      shape.cooperative = attribute.value.cooperative != 0;
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      const auto& cluster = attribute.value.clusterDim;
      shape.cluster = {cluster.x, cluster.y, cluster.z};
    }
  }
}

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
  add_attributes(shape, config->attrs, config->numAttrs);
  return LaunchCall{handle, shape, stream_meant(call, config->hStream), {each, extra}};
}

// Every version of a kernel node's parameters starts alike. Only later ones can lack `func`.
std::optional<LaunchCall> kernel_node(const Call& call, const void* parameters) {
  const auto* node = static_cast<const CUDA_KERNEL_NODE_PARAMS_v2*>(parameters);
  if (node == nullptr) return std::nullopt;
  const std::string_view function = call.function;
  const bool first_version =
      function.find("KernelNode") != function.npos && !function.ends_with("_v2");
  const bool has_kernel = node->func == nullptr && !first_version;
  return LaunchCall{.handle = has_kernel ? static_cast<void*>(node->kern) : node->func,
                    .shape = {{node->gridDimX, node->gridDimY, node->gridDimZ},
                              {node->blockDimX, node->blockDimY, node->blockDimZ},
                              node->sharedMemBytes},
                    .arguments = {node->kernelParams, node->extra},
                    .graph_node = true};
}

// These calls take only pointers and sizes, so a position finds the argument.
template <std::size_t kPosition>
const void* pointer_at(const Call& call) {
  return std::get<0>(call.arguments<std::array<const void*, kPosition + 1>>())[kPosition];
}

template <std::size_t kPosition>
std::optional<LaunchCall> kernel_node_at(const Call& call) {
  return kernel_node(call, pointer_at<kPosition>(call));
}

std::optional<LaunchCall> new_kernel_node(const Call& call) {
  std::optional<LaunchCall> launch = kernel_node_at<4>(call);
  if (launch) launch->trial = is_trial_node(pointer_at<2>(call), pointer_at<4>(call));
  return launch;
}

// CUgraphNodeParams is a type, three reserved words, and then that type's parameters.
template <std::size_t kPosition>
std::optional<LaunchCall> any_node_at(const Call& call) {
  const auto* words = static_cast<const int*>(pointer_at<kPosition>(call));
  if (words == nullptr || words[0] != CU_GRAPH_NODE_TYPE_KERNEL) return std::nullopt;
  return kernel_node(call, words + 4);
}

// Before CUDA 13 the runtime refuses a bad grid or block itself, and the driver hears nothing.
void refused_by_runtime(Guard& guard, const Call& call, CallState& state,
                        const LaunchShape& shape) {
  before_launch(guard, call, state, {.shape = shape});
  after_launch(guard, call, state);
}

bool driver_heard(const Call& call, const CallState& state) {
  return call.succeeded() || state.launch_seen || is_fault(*call.result);
}

Bytes clamped(std::size_t bytes) {
  return static_cast<Bytes>(std::min<std::size_t>(bytes, INT64_MAX));
}

void runtime_launch(Guard& guard, const Call& call, CallState& state) {
  if (driver_heard(call, state)) return;
  const auto [function, grid, block, each, shared] =
      call.arguments<void*, Extent, Extent, void**, std::size_t>();
  refused_by_runtime(guard, call, state, {grid.dim3(), block.dim3(), clamped(shared)});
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
  LaunchShape shape{config->grid.dim3(), config->block.dim3(), clamped(config->shared)};
  add_attributes(shape, config->attributes, config->count);
  refused_by_runtime(guard, call, state, shape);
}

constexpr std::pair<std::string_view, Hooks> kLaunchCalls[] = {
    {"cuLaunchKernel", {after_launch, launch_kernel<false>}},
    {"cuLaunchCooperativeKernel", {after_launch, launch_kernel<true>}},
    {"cuLaunchKernelEx", {after_launch, launch_kernel_ex}},
    {"cuGraphAddKernelNode", {after_launch, new_kernel_node}},
    {"cuGraphKernelNodeSetParams", {after_launch, kernel_node_at<1>}},
    {"cuGraphExecKernelNodeSetParams", {after_launch, kernel_node_at<2>}},
    {"cuGraphAddNode_v2", {after_launch, any_node_at<5>}},
    {"cuGraphAddNode", {after_launch, any_node_at<4>}},
    {"cuGraphNodeSetParams", {after_launch, any_node_at<1>}},
    {"cuGraphExecNodeSetParams", {after_launch, any_node_at<2>}},
    {"cudaLaunchKernel", {runtime_launch}},
    {"cudaLaunchCooperativeKernel", {runtime_launch}},
    {"cudaLaunchKernelExC", {runtime_launch_ex}},
};

}  // namespace

std::optional<Hooks> launch_hooks(std::string_view name) {
  for (const auto& [function, hooks] : kLaunchCalls) {
    if (function == name || function == cupti::plain_name(name))
      return Hooks{hooks.after, hooks.read_launch, true};
  }
  return std::nullopt;
}

CUstream stream_meant(const Call& call, CUstream stream) {
  if (stream != nullptr) return stream;
  const std::string_view function = call.function;
  return function.ends_with("_ptsz") || function.ends_with("_ptds") ? CU_STREAM_PER_THREAD
                                                                    : CU_STREAM_LEGACY;
}

}  // namespace gpuprobe
