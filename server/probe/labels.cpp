#include "server/probe/labels.hpp"

#include <algorithm>
#include <functional>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "io/file.hpp"

namespace gpuprobe {

Result<> write_labels(const std::string& path, std::span<const Gpu> gpus) {
  std::string text;
  // Whole numbers, which Kubernetes can compare with Gt and Lt.
  const auto add_least = [&](std::string_view name, auto fact, Count unit) {
    std::optional<Count> least = kUnbounded;
    for (const Gpu& gpu : gpus) least = std::min(least, std::invoke(fact, *gpu));
    if (least && !gpus.empty())
      text += cat("feature.node.kubernetes.io/gpuprobe.", name, '=', *least / unit, '\n');
  };
  add_least(
      "gpus", [&](const Profile&) { return std::optional<Count>(gpus.size()); }, 1);
  add_least(
      "sm",
      [](const Profile& gpu) {
        return gpu.compute_capability ? std::optional<Count>(gpu.compute_capability->sm())
                                      : std::nullopt;
      },
      1);
  add_least("multiprocessors", &Profile::multiprocessors, 1);
  add_least("memory-mib", &Profile::global_memory, kMiB);
  add_least("shared-optin", &Profile::shared_per_block_optin, 1);
  add_least("cuda", &Profile::cuda_version, 1);
  return write_file(path, text);
}

}  // namespace gpuprobe
