#include "server/probe/labels.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <functional>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "io/file.hpp"

namespace gpuprobe {
namespace {

std::string expiry_line(std::chrono::seconds lifetime) {
  const std::time_t expiry = std::time(nullptr) + lifetime.count();
  std::tm parts{};
  gmtime_r(&expiry, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "# +expiry-time=%FT%TZ\n", &parts)};
}

}  // namespace

Result<> write_labels(const std::string& path, std::span<const Gpu> gpus,
                      std::chrono::seconds lifetime) {
  std::string text = expiry_line(lifetime);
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
