#include "run/report/workarounds.hpp"

#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

struct Workaround {
  // A code or the start of one. The first that fits is taken.
  std::string_view code;
  std::string_view text;
  // The size grows with the input, so the numbers say how far to shrink it.
  bool scales = false;
};

constexpr std::string_view kRepair = "run it with `gpuprobe run --repair`";
constexpr Workaround kWorkarounds[] = {
    {"shared-memory/needs-opt-in", kRepair},
    {"shared-memory/over-opt-in", kRepair},
    {"shared-memory/repaired", ""},
    {"shared-memory/",
     "choose a smaller tile, head or hidden size if there is a setting, or a build for this GPU"},
    {"grid/empty", "an input is empty: look for a tensor or batch with a dimension of 0"},
    {"grid/too-large", "use a smaller batch or input", true},
    {"block/empty", "an input is empty: look for a tensor with a dimension of 0"},
    {"block/", "if the block follows a size that you choose, such as channels, lower it", true},
    {"registers/", "use a release build, or a build for this GPU"},
    {"no-kernel-image/", "install a build that supports this GPU"},
    {"driver-too-old/", "update the driver, or install a build for an older CUDA"},
    {"alignment/", "pass a fresh, contiguous copy in place of a slice or view"},
    {"stack/unbounded", kRepair},
    {"stack/overflow", kRepair},
    {"stack/repaired", ""},
    {"stack/", "use a release build, and free GPU memory"},
    {"global-memory/", "use a smaller batch or model, or close what else uses the GPU"},
    {"watchdog/", "use a smaller input, or a GPU that drives no display"},
};

}  // namespace

std::string workaround_for(const Finding& finding) {
  for (const auto& [code, text, scales] : kWorkarounds) {
    if (!finding.code.starts_with(code)) continue;
    const Count requested = finding.requested.value_or(0);
    const Count percent = scales && requested > 0 ? finding.limit.value_or(0) * 100 / requested : 0;
    return cat(text,
               percent > 0 && percent < 100 ? cat(", to at most ", percent, "% of this") : "");
  }
  return "";
}

}  // namespace gpuprobe
