#include "core/rules/triton.hpp"

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/target.hpp"

namespace gpuprobe {
namespace {

Launch triton_launch(const Kernel& kernel) {
  constexpr Bytes kSharedWithoutOptIn = 48 * kKiB;
  const TritonLaunch& triton = kernel.triton.value();
  // Warp specialisation adds warps to those in the metadata.
  Launch launch{.block = kernel.required_block.value_or(Dim3{triton.threads}),
                .dynamic_shared = triton.dynamic_shared};
  if (triton.dynamic_shared > kSharedWithoutOptIn) launch.opt_in = triton.dynamic_shared;
  if (volume(triton.cluster) > 1) launch.cluster = triton.cluster;
  launch.non_portable_cluster = volume(triton.cluster) > kPortableClusterSize;
  return launch;
}

}  // namespace

CheckResult check_triton(const Profile& gpu, Images module, const CheckOptions& options,
                         const Kernel*& judged) {
  // Triton takes from its cache only what it compiled for exactly this architecture.
  const auto cached = std::ranges::find_if(module, [&](const Kernel* image) {
    return image->triton &&
           parse_target(image->arch).value_or(Target{}).capability() == gpu.compute_capability;
  });
  if (cached == module.end()) {
    return {.gpu = gpu.name,
            .kernel = judged->name,
            .unchecked = {"Triton's kernel: it is compiled again for this GPU, and may need other "
                          "resources; find out with `gpuprobe run --dry --as GPU -- PROGRAM`"},
            .node = gpu.node};
  }
  judged = *cached;
  CheckResult result = check_images(gpu, {&judged, 1}, triton_launch(*judged), options);
  for (Finding& finding : result.findings) {
    if (!is(finding, FindingCode::kSharedTooLarge)) continue;
    finding.fix = cat("lower num_stages or the block sizes until Triton needs at most ",
                      finding.limit.value(), " bytes");
  }
  result.fixed.reset();
  return result;
}

}  // namespace gpuprobe
