#include "io/triton.hpp"

#include <nlohmann/json.hpp>

#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "io/file.hpp"

namespace gpuprobe {
namespace {

constexpr Bytes kSharedWithoutOptIn = 48 * kKiB;

Result<Count> count_of(const nlohmann::json& value, std::string_view name) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > INT32_MAX) {
    return invalid("Triton's ", name, " is missing or is not a count");
  }
  return value.get<Count>();
}

Result<std::optional<Launch>> parse(const std::string& text) {
  nlohmann::json metadata = nlohmann::json::parse(text, nullptr, false);
  if (!metadata.is_object()) return invalid("Triton's metadata is not valid JSON");
  Launch launch;
  launch.block = Dim3{GPUPROBE_TRY(count_of(metadata["num_warps"], "num_warps")) * kWarpSize};
  launch.dynamic_shared = GPUPROBE_TRY(count_of(metadata["shared"], "shared"));
  if (launch.dynamic_shared > kSharedWithoutOptIn) launch.opt_in = launch.dynamic_shared;
  Dim3 cluster;
  if (metadata.contains("num_ctas"))
    cluster.x = GPUPROBE_TRY(count_of(metadata["num_ctas"], "num_ctas"));
  const nlohmann::json& dimensions = metadata["cluster_dims"];
  for (int axis = 0; dimensions.is_array() && dimensions.size() == 3 && axis < 3; ++axis) {
    cluster[axis] = GPUPROBE_TRY(count_of(dimensions[axis], "cluster_dims"));
  }
  if (volume(cluster) > 1) launch.cluster = cluster;
  launch.non_portable_cluster = volume(cluster) > kPortableClusterSize;
  return std::optional(launch);
}

}  // namespace

Result<std::optional<Launch>> read_triton_launch(const std::string& path) {
  const std::string text = GPUPROBE_TRY(read_text(path, kMiB));
  // Text that is cut short may have lost the key, and is then reported as damaged.
  const bool foreign =
      text.find("\"num_warps\"") == std::string::npos && nlohmann::json::accept(text);
  if (foreign) return std::optional<Launch>();
  return at(path, parse(text));
}

}  // namespace gpuprobe
