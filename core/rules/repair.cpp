#include "core/rules/repair.hpp"

#include <gpuprobe/detail/coverage.hpp>
#include <tuple>
#include <utility>

#include "core/base/numbers.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

void repair_shared_memory(const Subject& subject, Launch& launch) {
  const Bytes most = max_dynamic_shared(subject.gpu, subject.kernel).value_or(kUnbounded);
  const Bytes by_default = default_dynamic_shared(subject.gpu, subject.kernel).value_or(kUnbounded);
  launch.dynamic_shared = std::min(launch.dynamic_shared, most);
  if (launch.opt_in > most) launch.opt_in.reset();
  if (launch.dynamic_shared > launch.opt_in.value_or(by_default)) {
    launch.opt_in = launch.dynamic_shared;
  }
}

// Returns the cluster that the launch now runs in.
Dim3 repair_cluster(const Subject& subject, Launch& launch) {
  const Kernel& kernel = subject.kernel;
  if (subject.gpu.cluster_launch == false || launch.cluster == Dim3{0, 0, 0})
    launch.cluster.reset();
  if (kernel.cluster) {
    if (launch.cluster) launch.cluster = kernel.cluster;
    launch.non_portable_cluster |= volume(*kernel.cluster) > kPortableClusterSize;
    return volume(*kernel.cluster) > 0 ? *kernel.cluster : Dim3{};
  }
  if (!launch.cluster && !kernel.explicit_cluster) return {};
  const Count most = launch.non_portable_cluster && subject.sm ? subject.sm->limits.max_cluster_size
                                                               : kPortableClusterSize;
  launch.cluster = shrunk(launch.cluster.value_or(Dim3{}),
                          std::min(most, kernel.max_cluster_size.value_or(most)));
  return *launch.cluster;
}

}  // namespace

std::optional<Launch> repair(const Subject& subject) {
  Launch launch = subject.launch;
  const Dim3 block = fitted_block(subject);
  const Dim3 old_block = std::exchange(launch.block.value(), block);
  repair_shared_memory(subject, launch);
  const Dim3 cluster = repair_cluster(subject, launch);
  if (launch.grid && volume(block) > 0) {
    // A block of one thread stands for the kernel's required block.
    const bool stood_for = subject.kernel.required_block && old_block == Dim3{};
    const Dim3 unit = subject.kernel.grid_counts_clusters ? Dim3{} : cluster;
    for (int axis = 0; axis < 3; ++axis) {
      Count& blocks = (*launch.grid)[axis];
      if (!stood_for && old_block[axis] > 0)
        blocks = divide_up(saturating_multiply(blocks, old_block[axis]), block[axis]);
      blocks = round_up(std::max<Count>(1, blocks), unit[axis]);
    }
  }
  const auto values = [](const Launch& of) {
    return std::tie(of.grid, of.block, of.dynamic_shared, of.opt_in, of.cluster,
                    of.non_portable_cluster);
  };
  if (values(launch) == values(subject.launch)) return std::nullopt;
  return launch;
}

}  // namespace gpuprobe
