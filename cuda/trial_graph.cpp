#include "cuda/trial_graph.hpp"

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/device/architecture.hpp"

namespace gpuprobe {
namespace {

class TrialGraph {
 public:
  TrialGraph(CUfunction function, const Kernel& kernel)
      : function_(function),
        parameters_(kernel.parameter_bytes.value_or(kMostParameterBytes), zeros_.data()) {
    GPUPROBE_CU(cuGraphCreate)(&graph_, 0);
  }
  TrialGraph(const TrialGraph&) = delete;
  ~TrialGraph() {
    if (graph_ != nullptr) GPUPROBE_CU(cuGraphDestroy)(graph_);
  }

  CUresult add(const Dim3& grid, Threads block) {
    // By its first name: the headers map it to a version that drivers before CUDA 12 lack.
    using Add = CUresult (*)(CUgraphNode*, CUgraph, const CUgraphNode*, std::size_t,
                             const CUDA_KERNEL_NODE_PARAMS_v1*);
    static const Add add_node = driver_function(Add{}, "cuGraphAddKernelNode");
    if (graph_ == nullptr) return CUDA_ERROR_NOT_SUPPORTED;
    const auto [x, y, z] = unsigned_sides(grid);
    const CUDA_KERNEL_NODE_PARAMS_v1 launch{function_,         x, y, z, unsigned(block), 1, 1, 0,
                                            parameters_.data()};
    return add_node(&latest_, graph_, reinterpret_cast<const CUgraphNode*>(&launch), 0, &launch);
  }

  // Of the node that was added last.
  CUresult make_cooperative() const {
    const CUkernelNodeAttrValue yes{.cooperative = 1};
    return GPUPROBE_CU(cuGraphKernelNodeSetAttribute)(latest_, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                                      &yes);
  }

 private:
  static constexpr std::size_t kMostParameterBytes = 32764;

  CUfunction function_;
  // Every parameter is read from this one buffer.
  std::vector<char> zeros_ = std::vector<char>(kMostParameterBytes);
  std::vector<void*> parameters_;
  CUgraph graph_ = nullptr;
  CUgraphNode latest_ = nullptr;
};

Result<std::optional<Dim3>> find_required_block(TrialGraph& graph, const Kernel& kernel) {
  const Threads most = kernel.max_threads.value_or(kMaxThreadsPerBlock);
  const auto refuses = [&](Threads threads) {
    return threads <= most &&
           graph.add(kernel.cluster.value_or(Dim3{}), threads) == CUDA_ERROR_INVALID_VALUE;
  };
  // The driver takes a block of 1 thread to mean the required block, so 2 and 3 are tried.
  if (!refuses(2) && !refuses(3)) return std::optional<Dim3>();
  for (Threads threads = kWarpSize; threads <= most; threads += kWarpSize) {
    if (!refuses(threads)) return std::optional(Dim3{threads});
  }
  return invalid(
      "the kernel requires a block that the driver does not tell: bind it with its file");
}

}  // namespace

Result<> add_hidden_demands(CUfunction function, Kernel& kernel) {
  TrialGraph graph(function, kernel);
  kernel.required_block = GPUPROBE_TRY(find_required_block(graph, kernel));
  const Threads block = kernel.required_block.value_or(Dim3{}).x;
  const Dim3 cluster = kernel.cluster.value_or(Dim3{});
  // The driver accepts a grid that is smaller than a cluster only if the grid counts clusters.
  // Such kernels are new in CUDA 13.
  int version = 0;
  GPUPROBE_CU(cuDriverGetVersion)(&version);
  kernel.grid_counts_clusters = version >= 13000 && kernel.required_block && volume(cluster) > 1 &&
                                graph.add({}, block) == CUDA_SUCCESS;
  kernel.device_runtime = graph.add(cluster, block) == CUDA_SUCCESS &&
                          graph.make_cooperative() == CUDA_ERROR_NOT_PERMITTED;
  return {};
}

}  // namespace gpuprobe
