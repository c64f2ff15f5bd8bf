#pragma once

#include <gpuprobe/types/check.hpp>

namespace gpuprobe {

// The values of a launch that the rules look at, in a form that is cheap to compare and hash.
struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  Bytes dynamic_shared = 0;
  // 0 x 0 x 0 for none.
  Dim3 cluster{0, 0, 0};
  // Negative for none.
  Bytes opt_in = -1;
  bool non_portable_cluster = false;
  bool cooperative = false;
  // A launch attribute has decided `opt_in` or `non_portable_cluster`, whatever the function's own
  // attributes say.
  bool has_shared_mode = false;
  bool has_cluster_mode = false;

  bool operator==(const LaunchShape&) const = default;
  Launch launch() const;

  struct Hash {
    std::size_t operator()(const LaunchShape& shape) const;
  };
};

}  // namespace gpuprobe
