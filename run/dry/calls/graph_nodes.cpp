// The nodes that a program adds to a graph by hand.
#include "core/base/text.hpp"
#include "run/dry/calls/calls.hpp"
#include "run/dry/calls/transfers.hpp"
#include "run/dry/gpu/launches.hpp"
#include "run/ledger/launch_attributes.hpp"

namespace gpuprobe::dry {
namespace {

// The runtime's struct is laid out like the driver's first, which the later ones extend.
using KernelNode = CUDA_KERNEL_NODE_PARAMS_v1;

KernelWork kernel_node(const KernelNode& node, bool may_name_kernel) {
  void* handle = node.func;
  if (handle == nullptr && may_name_kernel)
    handle = reinterpret_cast<const CUDA_KERNEL_NODE_PARAMS_v2&>(node).kern;
  return make_launch(handle,
                     {.grid = {node.gridDimX, node.gridDimY, node.gridDimZ},
                      .block = {node.blockDimX, node.blockDimY, node.blockDimZ},
                      .dynamic_shared = node.sharedMemBytes},
                     node.kernelParams, node.extra);
}

KernelWork& kernel_of(CUgraphNode node) {
  return required(std::get_if<KernelWork>(&gpu().graphs.nodes.at(node).work));
}

void describe_kernel_node(CUgraphNode node, KernelNode& out) {
  KernelWork& work = kernel_of(node);
  node->argument_pointers = argument_pointers(work);
  const auto [grid, block] = std::pair(work.shape.grid, work.shape.block);
  const void* stub = this_call->api == Api::kRuntime ? work.function->host_stub : nullptr;
  out = {stub != nullptr ? static_cast<CUfunction>(const_cast<void*>(stub)) : work.function,
         unsigned(grid.x),
         unsigned(grid.y),
         unsigned(grid.z),
         unsigned(block.x),
         unsigned(block.y),
         unsigned(block.z),
         unsigned(work.shape.dynamic_shared),
         node->argument_pointers.data()};
}

// A node of each type is added, changed, and changed in an executable graph with the same
// arguments.
template <class Make, class... Arguments>
void add_with_setters(Calls& calls, std::array<const char*, 3> names,
                      Work (Make::*)(Arguments...) const) {
  calls.add(names[0], [](CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                         std::size_t count, Arguments... arguments) {
    required(node) = gpu().graphs.add_node(graph, {dependencies, count}, Make{}(arguments...));
  });
  calls.add(names[1], [](CUgraphNode node, Arguments... arguments) {
    gpu().graphs.set_work(gpu().graphs.nodes.at(node), Make{}(arguments...));
  });
  calls.add(names[2], [](CUgraphExec executable, CUgraphNode node, Arguments... arguments) {
    Graphs& graphs = gpu().graphs;
    graphs.set_work(graphs.node_in_clone(graphs.executables.at(executable).graph, node),
                    Make{}(arguments...));
  });
}

template <class Make>
void add_node_type(Calls& calls, std::array<const char*, 3> names, Make) {
  add_with_setters(calls, names, &Make::operator());
}

AllocateWork allocation_node(CUDA_MEM_ALLOC_NODE_PARAMS& node) {
  return {node.dptr = gpu().memory.reserve({Allocation::Kind::kGraph, to_bytes(node.bytesize)})};
}

// CUgraphNodeParams, which the first headers of CUDA 12 lack: a type, and a union of the structs.
struct AnyNode {
  int type;
  std::array<int, 3> reserved;
  std::array<std::uint64_t, 29> body;

  template <class T>
  T& as(std::size_t word = 0) {
    return reinterpret_cast<T&>(body[word]);
  }
};

Work any_node(AnyNode& node) {
  const bool of_driver = this_call->api == Api::kDriver;
  switch (node.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return kernel_node(node.as<KernelNode>(), of_driver);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return of_driver ? make_copy(node.as<CUDA_MEMCPY3D>(2))
                       : make_copy(node.as<cudaMemcpy3DParms>(2));
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return make_fill(node.as<CUDA_MEMSET_NODE_PARAMS>());
    case CU_GRAPH_NODE_TYPE_HOST:
      return node.as<HostWork>();
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return node.as<ChildGraphWork>();
    case CU_GRAPH_NODE_TYPE_EMPTY:
      return std::monostate{};
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      return allocation_node(node.as<CUDA_MEM_ALLOC_NODE_PARAMS>());
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return node.as<FreeWork>();
    default:
      throw NotModelled{cat("of node type ", node.type)};
  }
}

void add_kernel_node_calls(Calls& calls) {
  add_node_type(calls,
                {"cuGraphAddKernelNode cudaGraphAddKernelNode",
                 "cuGraphKernelNodeSetParams cudaGraphKernelNodeSetParams",
                 "cuGraphExecKernelNodeSetParams cudaGraphExecKernelNodeSetParams"},
                [](const KernelNode* node) -> Work { return kernel_node(required(node), false); });
  add_node_type(calls,
                {"cuGraphAddKernelNode_v2", "cuGraphKernelNodeSetParams_v2",
                 "cuGraphExecKernelNodeSetParams_v2"},
                [](const KernelNode* node) -> Work { return kernel_node(required(node), true); });
  calls.add("cuGraphKernelNodeGetParams cudaGraphKernelNodeGetParams",
            [](CUgraphNode node, KernelNode* out) { describe_kernel_node(node, required(out)); });
  calls.add("cuGraphKernelNodeGetParams_v2", [](CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v2* out) {
    required(out) = {};
    describe_kernel_node(node, *reinterpret_cast<KernelNode*>(out));
  });
  calls.add("cuGraphKernelNodeSetAttribute cudaGraphKernelNodeSetAttribute",
            [](CUgraphNode node, int id, const CUlaunchAttributeValue* value) {
              KernelWork& work = kernel_of(node);
              LaunchShape shape = work.shape;
              add_launch_attribute(shape, id, required(value));
              if (shape == work.shape) return;
              work = make_launch(work.function, shape, argument_pointers(work).data(), nullptr);
            });
}

}  // namespace

void add_graph_node_calls(Calls& calls) {
  using Size = std::size_t;
  using Dependencies = const CUgraphNode*;
  add_kernel_node_calls(calls);
  add_node_type(
      calls,
      {"cuGraphAddMemcpyNode", "cuGraphMemcpyNodeSetParams", "cuGraphExecMemcpyNodeSetParams"},
      [](const CUDA_MEMCPY3D* copy) -> Work { return make_copy(required(copy)); });
  add_node_type(calls,
                {"cudaGraphAddMemcpyNode", "cudaGraphMemcpyNodeSetParams",
                 "cudaGraphExecMemcpyNodeSetParams"},
                [](const cudaMemcpy3DParms* copy) -> Work { return make_copy(required(copy)); });
  add_node_type(calls,
                {"cudaGraphAddMemcpyNode1D", "cudaGraphMemcpyNodeSetParams1D",
                 "cudaGraphExecMemcpyNodeSetParams1D"},
                [](Address target, Address source, Size size, int kind) -> Work {
                  return make_copy({target}, {source}, {to_bytes(size)}, kind);
                });
  add_node_type(
      calls,
      {"cuGraphAddMemsetNode cudaGraphAddMemsetNode",
       "cuGraphMemsetNodeSetParams cudaGraphMemsetNodeSetParams",
       "cuGraphExecMemsetNodeSetParams cudaGraphExecMemsetNodeSetParams"},
      [](const CUDA_MEMSET_NODE_PARAMS* fill) -> Work { return make_fill(required(fill)); });
  add_node_type(calls,
                {"cuGraphAddHostNode cudaGraphAddHostNode",
                 "cuGraphHostNodeSetParams cudaGraphHostNodeSetParams",
                 "cuGraphExecHostNodeSetParams cudaGraphExecHostNodeSetParams"},
                [](const HostWork* host) -> Work { return required(host); });
  add_node_type(calls,
                {"cuGraphAddChildGraphNode cudaGraphAddChildGraphNode", "",
                 "cuGraphExecChildGraphNodeSetParams cudaGraphExecChildGraphNodeSetParams"},
                [](CUgraph graph) -> Work { return ChildGraphWork{graph}; });
  add_node_type(calls,
                {"cuGraphAddEventRecordNode cudaGraphAddEventRecordNode",
                 "cuGraphEventRecordNodeSetEvent cudaGraphEventRecordNodeSetEvent",
                 "cuGraphExecEventRecordNodeSetEvent cudaGraphExecEventRecordNodeSetEvent"},
                [](CUevent event) -> Work { return EventRecordWork{event}; });
  add_node_type(calls,
                {"cuGraphAddEventWaitNode cudaGraphAddEventWaitNode",
                 "cuGraphEventWaitNodeSetEvent cudaGraphEventWaitNodeSetEvent",
                 "cuGraphExecEventWaitNodeSetEvent cudaGraphExecEventWaitNodeSetEvent"},
                [](CUevent event) -> Work { return EventWaitWork{event}; });
  add_node_type(calls, {"cuGraphAddEmptyNode cudaGraphAddEmptyNode", "", ""},
                []() -> Work { return std::monostate{}; });
  add_node_type(
      calls, {"cuGraphAddMemAllocNode cudaGraphAddMemAllocNode", "", ""},
      [](CUDA_MEM_ALLOC_NODE_PARAMS* node) -> Work { return allocation_node(required(node)); });
  add_node_type(calls, {"cuGraphAddMemFreeNode cudaGraphAddMemFreeNode", "", ""},
                [](Address address) -> Work { return FreeWork{address}; });
  add_node_type(
      calls,
      {"cuGraphAddNode cudaGraphAddNode@12", "cuGraphNodeSetParams cudaGraphNodeSetParams",
       "cuGraphExecNodeSetParams cudaGraphExecNodeSetParams"},
      [](AnyNode* node) -> Work { return any_node(required(node)); });
  calls.add("cuGraphAddNode_v2 cudaGraphAddNode_v2 cudaGraphAddNode", [](CUgraphNode* node,
                                                                         CUgraph graph,
                                                                         Dependencies dependencies,
                                                                         const void*, Size count,
                                                                         AnyNode* any) {
    required(node) = gpu().graphs.add_node(graph, {dependencies, count}, any_node(required(any)));
  });

  calls.add("cuGraphNodeGetType cudaGraphNodeGetType", [](CUgraphNode node, int* type) {
    required(type) = static_cast<int>(gpu().graphs.nodes.at(node).work.index());
  });
  calls.add("cuGraphChildGraphNodeGetGraph cudaGraphChildGraphNodeGetGraph",
            [](CUgraphNode node, CUgraph* graph) {
              required(graph) =
                  required(std::get_if<ChildGraphWork>(&gpu().graphs.nodes.at(node).work)).graph;
            });
  calls.add("cuGraphMemAllocNodeGetParams cudaGraphMemAllocNodeGetParams",
            [](CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* out) {
              const Address address =
                  required(std::get_if<AllocateWork>(&gpu().graphs.nodes.at(node).work)).address;
              required(out) = {.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                             .location = {CU_MEM_LOCATION_TYPE_DEVICE}},
                               .bytesize = Size(required(gpu().memory.find(address)).size),
                               .dptr = address};
            });
}

}  // namespace gpuprobe::dry
