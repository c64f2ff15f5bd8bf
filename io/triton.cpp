#include "io/triton.hpp"

#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "io/file.hpp"
#include "io/json_walk.hpp"

namespace gpuprobe {
namespace {

Result<std::optional<TritonLaunch>> parse(std::string_view text) {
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
  if (!warps) return std::optional<TritonLaunch>();
  if (!shared) return invalid("Triton's metadata has no \"shared\"");
  return std::optional(TritonLaunch{
      saturating_multiply(GPUPROBE_TRY(at("num_warps", parse_count(*warps))), kWarpSize),
      GPUPROBE_TRY(at("shared", parse_count(*shared))),
      GPUPROBE_TRY(
          at("cluster", parse_dim3(dimensions.empty() ? blocks : join(dimensions, ","))))});
}

}  // namespace

Result<std::optional<TritonLaunch>> read_triton_launch(const std::string& path) {
  return at(path, parse(GPUPROBE_TRY(read_text(path, 16 * kMiB))));
}

}  // namespace gpuprobe
