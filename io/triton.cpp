#include "io/triton.hpp"

#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "io/file.hpp"
#include "io/json_walk.hpp"

namespace gpuprobe {
namespace {

constexpr Bytes kSharedWithoutOptIn = 48 * kKiB;

Result<std::optional<Launch>> parse(std::string_view text) {
  std::optional<std::string> warps, shared;
  std::string blocks = "1";
  std::vector<std::string> dimensions;
  GPUPROBE_TRY(walk_json(text, [&](std::string_view path, std::optional<std::string_view> value) {
    if (!value) return;
    if (path == "/num_warps") warps = *value;
    if (path == "/shared") shared = *value;
    if (path == "/num_ctas") blocks = *value;
    if (path == "/cluster_dims") dimensions.emplace_back(*value);
  }));
  if (!warps) return std::optional<Launch>();
  if (!shared) return invalid("Triton's metadata has no \"shared\"");
  Launch launch;
  launch.block =
      Dim3{saturating_multiply(GPUPROBE_TRY(at("num_warps", parse_count(*warps))), kWarpSize)};
  launch.dynamic_shared = GPUPROBE_TRY(at("shared", parse_count(*shared)));
  if (launch.dynamic_shared > kSharedWithoutOptIn) launch.opt_in = launch.dynamic_shared;
  const Dim3 cluster =
      GPUPROBE_TRY(at("cluster", parse_dim3(dimensions.empty() ? blocks : join(dimensions, ","))));
  if (volume(cluster) > 1) launch.cluster = cluster;
  launch.non_portable_cluster = volume(cluster) > kPortableClusterSize;
  return std::optional(launch);
}

}  // namespace

Result<std::optional<Launch>> read_triton_launch(const std::string& path) {
  return at(path, parse(GPUPROBE_TRY(read_text(path, 16 * kMiB))));
}

}  // namespace gpuprobe
