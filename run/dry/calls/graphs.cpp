// Graphs as a whole: their shape, and running them.
#include <algorithm>
#include <cstring>

#include "run/dry/calls/calls.hpp"

namespace gpuprobe::dry {
namespace {

using Nodes = std::vector<CUgraphNode>;

Graphs& graphs() { return gpu().graphs; }

// Without an array, the program only wants the count. Every edge is an ordinary one.
void give_nodes(const Nodes& nodes, CUgraphNode* array, std::size_t* count,
                std::uint64_t* edges = nullptr) {
  const std::size_t room = array != nullptr ? required(count) : 0;
  for (std::size_t i = 0; i < room; ++i) array[i] = i < nodes.size() ? nodes[i] : nullptr;
  if (edges != nullptr) std::fill_n(edges, room, 0);
  required(count) = array != nullptr ? std::min(room, nodes.size()) : nodes.size();
}

Nodes dependents_of(CUgraphNode node) {
  Nodes dependents;
  for (CUgraphNode other : graphs().nodes.at(node).graph->nodes) {
    if (std::ranges::count(other->dependencies, node) > 0) dependents.push_back(other);
  }
  return dependents;
}

void give_edges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, std::uint64_t* edges,
                std::size_t* count) {
  Nodes starts;
  Nodes ends;
  for (CUgraphNode node : graphs().graphs.at(graph).nodes) {
    starts.insert(starts.end(), node->dependencies.begin(), node->dependencies.end());
    ends.resize(starts.size(), node);
  }
  std::size_t room = required(count);
  give_nodes(starts, from, &room, edges);
  give_nodes(ends, to, count);
}

void change_edges(bool add, const CUgraphNode* from, const CUgraphNode* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    Nodes& dependencies = graphs().nodes.at(to[i]).dependencies;
    require(graphs().nodes.at(from[i]).graph == to[i]->graph);
    require((std::ranges::count(dependencies, from[i]) == 0) == add);
    if (add) {
      dependencies.push_back(from[i]);
    } else {
      std::erase(dependencies, from[i]);
    }
  }
}

CUgraphExec instantiate(CUgraph graph, unsigned long long flags) {
  graphs().in_order(graph);
  CUgraph clone = graphs().clone(graph);
  return graphs().executables.add({clone, graphs().in_order(clone), flags});
}

void update(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* outcome) {
  const Nodes& targets = graphs().executables.at(executable).order;
  const Nodes sources = graphs().in_order(graph);
  const auto alike = [](CUgraphNode a, CUgraphNode b) {
    return a->work.index() == b->work.index() && a->dependencies.size() == b->dependencies.size();
  };
  const bool same_shape = std::ranges::equal(targets, sources, alike);
  required(outcome) = {same_shape ? CU_GRAPH_EXEC_UPDATE_SUCCESS
                                  : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
  require(same_shape, cudaErrorGraphExecUpdateFailure);
  for (std::size_t i = 0; i < targets.size(); ++i) graphs().set_work(*targets[i], sources[i]->work);
}

void launch_graph(CUgraphExec executable, CUstream stream) {
  const CUgraphExec_st& graph = graphs().executables.at(executable);
  if (gpu().streams.is_capturing(stream))
    return gpu().streams.submit(stream, ChildGraphWork{graph.graph});
  // It may hold calls of NVIDIA's libraries, which leave no node.
  gpu().memory.kernel_ran();
  for (CUgraphNode node : graph.order) {
    if (node->enabled) perform(node->work);
  }
}

void add_edge_calls(Calls& calls) {
  using Count = std::size_t;
  using Edge = std::uint64_t;
  calls.add("cuGraphGetNodes cudaGraphGetNodes",
            [](CUgraph graph, CUgraphNode* nodes, Count* count) {
              give_nodes(graphs().graphs.at(graph).nodes, nodes, count);
            });
  calls.add("cuGraphGetRootNodes cudaGraphGetRootNodes",
            [](CUgraph graph, CUgraphNode* nodes, Count* count) {
              Nodes roots = graphs().graphs.at(graph).nodes;
              std::erase_if(roots, [](CUgraphNode node) { return !node->dependencies.empty(); });
              give_nodes(roots, nodes, count);
            });
  calls.add("cuGraphGetEdges cudaGraphGetEdges@12",
            [](CUgraph graph, CUgraphNode* from, CUgraphNode* to, Count* count) {
              give_edges(graph, from, to, nullptr, count);
            });
  calls.add("cuGraphGetEdges_v2 cudaGraphGetEdges_v2 cudaGraphGetEdges",
            [](CUgraph graph, CUgraphNode* from, CUgraphNode* to, Edge* edges, Count* count) {
              give_edges(graph, from, to, edges, count);
            });
  calls.add("cuGraphNodeGetDependencies cudaGraphNodeGetDependencies@12",
            [](CUgraphNode node, CUgraphNode* nodes, Count* count) {
              give_nodes(graphs().nodes.at(node).dependencies, nodes, count);
            });
  calls.add(
      "cuGraphNodeGetDependencies_v2 cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependencies",
      [](CUgraphNode node, CUgraphNode* nodes, Edge* edges, Count* count) {
        give_nodes(graphs().nodes.at(node).dependencies, nodes, count, edges);
      });
  calls.add("cuGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes@12",
            [](CUgraphNode node, CUgraphNode* nodes, Count* count) {
              give_nodes(dependents_of(node), nodes, count);
            });
  calls.add(
      "cuGraphNodeGetDependentNodes_v2 cudaGraphNodeGetDependentNodes_v2 "
      "cudaGraphNodeGetDependentNodes",
      [](CUgraphNode node, CUgraphNode* nodes, Edge* edges, Count* count) {
        give_nodes(dependents_of(node), nodes, count, edges);
      });
  calls.add("cuGraphAddDependencies cudaGraphAddDependencies@12",
            [](CUgraph, CUgraphNode* from, CUgraphNode* to, Count count) {
              change_edges(true, from, to, count);
            });
  calls.add("cuGraphAddDependencies_v2 cudaGraphAddDependencies_v2 cudaGraphAddDependencies",
            [](CUgraph, CUgraphNode* from, CUgraphNode* to, Edge*, Count count) {
              change_edges(true, from, to, count);
            });
  calls.add("cuGraphRemoveDependencies cudaGraphRemoveDependencies@12",
            [](CUgraph, CUgraphNode* from, CUgraphNode* to, Count count) {
              change_edges(false, from, to, count);
            });
  calls.add(
      "cuGraphRemoveDependencies_v2 cudaGraphRemoveDependencies_v2 cudaGraphRemoveDependencies",
      [](CUgraph, CUgraphNode* from, CUgraphNode* to, Edge*, Count count) {
        change_edges(false, from, to, count);
      });
}

void add_user_object_calls(Calls& calls) {
  calls.add("cuUserObjectCreate cudaUserObjectCreate",
            [](CUuserObject* object, void* data, CUhostFn destroy, unsigned references) {
              required(object) = graphs().user_objects.add({{destroy, data}, references});
            });
  calls.add("cuUserObjectRetain cudaUserObjectRetain",
            [](CUuserObject object, unsigned references) {
              graphs().user_objects.at(object).references += references;
            });
  calls.add("cuUserObjectRelease cudaUserObjectRelease",
            [](CUuserObject object, unsigned references) { graphs().release(object, references); });
  calls.add("cuGraphRetainUserObject cudaGraphRetainUserObject",
            [](CUgraph graph, CUuserObject object, unsigned references, unsigned flags) {
              std::vector<CUuserObject>& held = graphs().graphs.at(graph).user_objects;
              graphs().user_objects.at(object).references +=
                  flags == CU_GRAPH_USER_OBJECT_MOVE ? 0 : references;
              held.insert(held.end(), references, object);
            });
}

}  // namespace

void add_graph_calls(Calls& calls) {
  using Flags = unsigned long long;
  add_edge_calls(calls);
  add_user_object_calls(calls);
  calls.add("cuGraphCreate cudaGraphCreate",
            [](CUgraph* graph) { required(graph) = graphs().graphs.add(); });
  calls.add("cuGraphDestroy cudaGraphDestroy", [](CUgraph graph) { graphs().destroy(graph); });
  calls.add("cuGraphClone cudaGraphClone",
            [](CUgraph* clone, CUgraph graph) { required(clone) = graphs().clone(graph); });
  calls.add("cuGraphNodeFindInClone cudaGraphNodeFindInClone",
            [](CUgraphNode* node, CUgraphNode original, CUgraph clone) {
              required(node) = &graphs().node_in_clone(clone, original);
            });
  calls.add("cuGraphDestroyNode cudaGraphDestroyNode",
            [](CUgraphNode node) { graphs().destroy_node(node); });
  calls.add("cuGraphInstantiateWithFlags cudaGraphInstantiateWithFlags cudaGraphInstantiate",
            [](CUgraphExec* executable, CUgraph graph, Flags flags) {
              required(executable) = instantiate(graph, flags);
            });
  calls.add("cuGraphInstantiate cuGraphInstantiate_v2", [](CUgraphExec* executable, CUgraph graph) {
    required(executable) = instantiate(graph, 0);
  });
  calls.add("cuGraphInstantiateWithParams cudaGraphInstantiateWithParams",
            [](CUgraphExec* executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
              required(executable) = instantiate(graph, required(parameters).flags);
              parameters->hErrNode_out = nullptr;
              parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
            });
  calls.add("cuGraphExecGetFlags cudaGraphExecGetFlags", [](CUgraphExec executable, Flags* flags) {
    required(flags) = graphs().executables.at(executable).flags;
  });
  calls.add("cuGraphExecUpdate_v2 cudaGraphExecUpdate",
            [](CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* outcome) {
              update(executable, graph, outcome);
            });
  calls.add("cuGraphNodeSetEnabled cudaGraphNodeSetEnabled",
            [](CUgraphExec executable, CUgraphNode node, unsigned enabled) {
              graphs().node_in_clone(graphs().executables.at(executable).graph, node).enabled =
                  enabled != 0;
            });
  calls.add("cuGraphNodeGetEnabled cudaGraphNodeGetEnabled",
            [](CUgraphExec executable, CUgraphNode node, unsigned* enabled) {
              required(enabled) =
                  graphs().node_in_clone(graphs().executables.at(executable).graph, node).enabled;
            });
  calls.add("cuGraphUpload cudaGraphUpload",
            [](CUgraphExec executable) { graphs().executables.at(executable); });
  calls.add("cuGraphLaunch cudaGraphLaunch",
            [](CUgraphExec executable, CUstream stream) { launch_graph(executable, stream); });
  calls.add("cuGraphExecDestroy cudaGraphExecDestroy", [](CUgraphExec executable) {
    graphs().destroy(graphs().executables.at(executable).graph);
    graphs().executables.erase(executable);
  });
  calls.add("cuDeviceGraphMemTrim cudaDeviceGraphMemTrim", [] {});
}

}  // namespace gpuprobe::dry
