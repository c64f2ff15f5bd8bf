#include "run/dry/gpu/graphs.hpp"

#include <algorithm>

namespace gpuprobe::dry {

CUgraphNode Graphs::add_node(CUgraph graph, std::span<const CUgraphNode> dependencies, Work work) {
  CUgraph_st& owner = graphs.at(graph);
  for (CUgraphNode dependency : dependencies) require(nodes.at(dependency).graph == graph);
  if (auto* child = std::get_if<ChildGraphWork>(&work)) child->graph = clone(child->graph);
  return owner.nodes.emplace_back(
      nodes.add({graph, std::move(work), {dependencies.begin(), dependencies.end()}}));
}

void Graphs::set_work(CUgraphNode_st& node, Work work) {
  require(work.index() == node.work.index());
  if (auto* child = std::get_if<ChildGraphWork>(&work)) {
    child->graph = clone(child->graph);
    destroy(std::get<ChildGraphWork>(node.work).graph);
  }
  node.work = std::move(work);
}

void Graphs::destroy_node(CUgraphNode node) {
  CUgraph_st& graph = *nodes.at(node).graph;
  std::erase(graph.nodes, node);
  for (CUgraphNode other : graph.nodes) std::erase(other->dependencies, node);
  if (const auto* child = std::get_if<ChildGraphWork>(&node->work)) destroy(child->graph);
  nodes.erase(node);
}

CUgraph Graphs::clone(CUgraph graph) {
  CUgraph copy = graphs.add({.user_objects = graphs.at(graph).user_objects});
  for (CUuserObject object : copy->user_objects) ++user_objects.at(object).references;
  std::unordered_map<CUgraphNode, CUgraphNode> clones;
  for (CUgraphNode node : graph->nodes) {
    (clones[node] = add_node(copy, {}, node->work))->original = node;
  }
  for (const auto& [node, cloned] : clones) {
    for (CUgraphNode dependency : node->dependencies)
      cloned->dependencies.push_back(clones.at(dependency));
  }
  return copy;
}

CUgraphNode_st& Graphs::node_in_clone(CUgraph clone, CUgraphNode original) const {
  const std::vector<CUgraphNode>& candidates = graphs.at(clone).nodes;
  const auto found = std::ranges::find(candidates, original, &CUgraphNode_st::original);
  require(found != candidates.end());
  return **found;
}

void Graphs::destroy(CUgraph graph) {
  const CUgraph_st gone = std::move(graphs.at(graph));
  graphs.erase(graph);
  for (CUgraphNode node : gone.nodes) {
    if (const auto* child = std::get_if<ChildGraphWork>(&node->work)) destroy(child->graph);
    nodes.erase(node);
  }
  for (CUuserObject object : gone.user_objects) release(object, 1);
}

void Graphs::release(CUuserObject object, Count references) {
  if ((user_objects.at(object).references -= references) > 0) return;
  const HostWork destroy = object->destroy;
  user_objects.erase(object);
  destroy.function(destroy.data);
}

std::vector<CUgraphNode> Graphs::in_order(CUgraph graph) const {
  std::vector<CUgraphNode> order;
  std::unordered_map<CUgraphNode, std::size_t> waiting_for;
  std::unordered_map<CUgraphNode, std::vector<CUgraphNode>> dependents;
  for (CUgraphNode node : graphs.at(graph).nodes) {
    waiting_for[node] = node->dependencies.size();
    if (node->dependencies.empty()) order.push_back(node);
    for (CUgraphNode dependency : node->dependencies) dependents[dependency].push_back(node);
  }
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (CUgraphNode dependent : dependents[order[i]]) {
      if (--waiting_for[dependent] == 0) order.push_back(dependent);
    }
  }
  require(order.size() == graph->nodes.size());
  return order;
}

}  // namespace gpuprobe::dry
