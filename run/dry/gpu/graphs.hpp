#pragma once

#include <span>

#include "run/dry/gpu/handles.hpp"
#include "run/dry/gpu/work.hpp"

struct CUgraphNode_st {
  CUgraph graph = nullptr;
  gpuprobe::dry::Work work;
  std::vector<CUgraphNode> dependencies;
  // The node that this one is a clone of.
  CUgraphNode original = nullptr;
  bool enabled = true;
  // What cuGraphKernelNodeGetParams points to.
  std::vector<void*> argument_pointers;
};

struct CUuserObject_st {
  gpuprobe::dry::HostWork destroy;
  gpuprobe::Count references = 0;
};

struct CUgraph_st {
  std::vector<CUgraphNode> nodes;
  // One entry for each reference that the graph holds.
  std::vector<CUuserObject> user_objects;
};

// An executable graph is a clone, with its nodes in the order that they run.
struct CUgraphExec_st {
  CUgraph graph = nullptr;
  std::vector<CUgraphNode> order;
  unsigned long long flags = 0;
};

namespace gpuprobe::dry {

// Not thread-safe.
class Graphs {
 public:
  Handles<CUgraph_st, cudaErrorInvalidValue> graphs;
  Handles<CUgraphNode_st, cudaErrorInvalidValue> nodes;
  Handles<CUgraphExec_st, cudaErrorInvalidValue> executables;
  Handles<CUuserObject_st, cudaErrorInvalidValue> user_objects;

  CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> dependencies, Work work);
  // The node keeps its type.
  void set_work(CUgraphNode_st& node, Work work);
  void destroy_node(CUgraphNode node);
  CUgraph clone(CUgraph graph);
  // The node of `clone` that was made from `original`.
  CUgraphNode_st& node_in_clone(CUgraph clone, CUgraphNode original) const;
  void destroy(CUgraph graph);
  void release(CUuserObject object, Count references);

  // Each node comes after its dependencies. Fails on a cycle.
  std::vector<CUgraphNode> in_order(CUgraph graph) const;
};

}  // namespace gpuprobe::dry
