#include "cli/check/packages.hpp"

#include <algorithm>

#include "cli/render/progress.hpp"
#include "core/rules/package.hpp"
#include "core/rules/worst.hpp"

namespace gpuprobe {

Result<std::optional<Installed>> load_installed(const std::string& path) {
  ProgressBar bar("reading");
  std::optional<Installed> installed =
      GPUPROBE_TRY(read_installed(path, [&](double fraction) { bar.show(fraction); }));
  if (installed && installed->packages.empty() && installed->errors.empty()) {
    return not_found(
        path, ": no package in it holds CUDA kernels",
        installed->unchecked.empty() ? "" : "; not checked: ", join(installed->unchecked, "; "));
  }
  return installed;
}

std::vector<PackageResult> check_packages(const Installed& installed, std::span<const Profile> gpus,
                                          const ResultSink& sink) {
  std::vector<PackageResult> results;
  for (const Package& package : installed.packages) {
    const PackageJudge judge(package);
    const std::vector<ComputeCapability> covers = judge.covers();
    for (const Profile& gpu : gpus) {
      PackageVerdict answer = judge.on(gpu);
      results.push_back({package.id.name, package.id.version, gpu.name, answer.verdict,
                         std::move(answer.fix), std::move(answer.why), judge.cuda(), covers});
      for (PackageKernel& kernel : answer.kernels) {
        if (kernel.passed_over) continue;
        GpuResult one{std::move(kernel.result), &installed.origins[kernel.decided_by->module]};
        sink({.launch = {.kernel = kernel.decided_by->name}, .images = kernel.images}, {&one, 1});
      }
    }
  }
  return results;
}

std::vector<Remedy> remedies_for(std::span<const PackageResult> results, std::size_t gpu,
                                 std::size_t gpus) {
  std::vector<Remedy> remedies;
  for (std::size_t i = gpu; i < results.size(); i += gpus) {
    const PackageResult& result = results[i];
    if (result.verdict == Verdict::kOk) continue;
    auto same = std::ranges::find_if(remedies, [&](const Remedy& other) {
      return other.result->verdict == result.verdict && other.result->fix == result.fix &&
             other.result->why == result.why;
    });
    if (same == remedies.end()) same = remedies.insert(same, {.result = &result});
    same->packages.push_back(result.name);
  }
  std::ranges::stable_sort(remedies, std::greater{},
                           [](const Remedy& remedy) { return badness(remedy.result->verdict); });
  return remedies;
}

}  // namespace gpuprobe
