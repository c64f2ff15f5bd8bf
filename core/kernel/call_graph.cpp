#include "core/kernel/call_graph.hpp"

#include "core/base/try.hpp"

namespace gpuprobe {

Error too_many_functions() { return too_large("over the limit of ", kMostFunctions, " functions"); }

void CallGraph::add_call(Function caller, Function callee) {
  if (caller < callees_.size() && callee < callees_.size()) callees_[caller].push_back(callee);
}

Result<CallGraph::Reach> CallGraph::reach(Function root) {
  Offset steps = 0;
  const std::uint32_t inside = 2 * ++walks_;
  Reach reach{.functions = {root}};
  std::vector<std::pair<Function, std::size_t>> path{{root, 0}};
  marks_[root] = inside;
  for (; !path.empty(); ++steps) {
    auto& [function, next] = path.back();
    if (next == callees_[function].size()) {
      marks_[function] = inside + 1;
      path.pop_back();
      continue;
    }
    const Function callee = callees_[function][next++];
    reach.recursive |= marks_[callee] == inside;
    if (marks_[callee] >= inside) continue;
    marks_[callee] = inside;
    reach.functions.push_back(callee);
    path.emplace_back(callee, 0);
  }
  GPUPROBE_TRY(allowance_.follow(steps));
  return reach;
}

}  // namespace gpuprobe
