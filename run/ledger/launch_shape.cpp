#include "run/ledger/launch_shape.hpp"

namespace gpuprobe {

Launch LaunchShape::launch() const {
  return {.grid = grid,
          .block = block,
          .dynamic_shared = dynamic_shared,
          .opt_in = opt_in < 0 ? std::nullopt : std::optional(opt_in),
          .cluster = cluster == Dim3{0, 0, 0} ? std::nullopt : std::optional(cluster),
          .non_portable_cluster = non_portable_cluster,
          .cooperative = cooperative};
}

std::size_t LaunchShape::Hash::operator()(const LaunchShape& shape) const {
  std::size_t hash = 0;
  for (const Count value : {shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x, shape.block.y,
                            shape.dynamic_shared}) {
    hash = hash * 1'000'003 + static_cast<std::size_t>(value);
  }
  return hash;
}

}  // namespace gpuprobe
