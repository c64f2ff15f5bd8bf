#include "core/rules/check.hpp"

#include "core/base/try.hpp"
#include "core/rules/alignment.hpp"
#include "core/rules/repair.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

constexpr std::array kRules{check_grid,          check_block,   check_registers,
                            check_shared_memory, check_cluster, check_cooperative,
                            check_parameters,    check_stack,   check_global_memory,
                            check_alignment,     check_code};

void name(CheckResult& result, const Profile& gpu, const Kernel& kernel) {
  result.gpu = gpu.name;
  result.node = gpu.node;
  result.kernel = kernel.name;
}

CheckResult judge(const Profile& gpu, const Kernel& kernel, const Launch& launch,
                  const CheckOptions& options, Judgement&& judgement) {
  const std::optional<Multiprocessor> sm = Multiprocessor::of(gpu);
  const Subject subject{gpu, sm, kernel, launch, options.driver};
  for (const auto rule : kRules) rule(subject, judgement);
  CheckResult result = std::move(judgement).conclude(options.runtime_version);
  result.blocks_per_sm = blocks_per_sm(subject);
  if (!options.describe) return result;
  name(result, gpu, kernel);
  if (!kernel.arch.empty()) result.arch = kernel.arch;
  if (result.verdict == Verdict::kFails && launch.block) {
    Launch repaired = repair(subject);
    if (check_launch(gpu, kernel, repaired, {.describe = false}).verdict == Verdict::kOk) {
      result.fixed = std::move(repaired);
    }
  }
  return result;
}

bool negative(const std::optional<Count>& value) { return value.value_or(0) < 0; }
bool negative(const std::optional<Dim3>& d) { return d && std::min({d->x, d->y, d->z}) < 0; }

}  // namespace

CheckResult check_launch(const Profile& gpu, const Kernel& kernel, const Launch& launch,
                         const CheckOptions& options) {
  return judge(gpu, kernel, launch, options, {});
}

CheckResult check_images(const Profile& gpu, Images images, const Launch& launch,
                         const CheckOptions& options) {
  Judgement judgement;
  if (const Kernel* kernel = choose_image(gpu, images, judgement)) {
    return judge(gpu, *kernel, launch, options, std::move(judgement));
  }
  CheckResult result = std::move(judgement).conclude(options.runtime_version);
  name(result, gpu, *images.front());
  return result;
}

#define GPUPROBE_NOT_NEGATIVE(owner, field) \
  if (negative((owner).field)) return invalid(#field " is negative")

Result<> validate(const ProgramMemory& memory) {
  GPUPROBE_NOT_NEGATIVE(memory, allocated);
  GPUPROBE_NOT_NEGATIVE(memory, small_allocations);
  GPUPROBE_NOT_NEGATIVE(memory, module_globals);
  GPUPROBE_NOT_NEGATIVE(memory, stack);
  GPUPROBE_NOT_NEGATIVE(memory, heap);
  GPUPROBE_NOT_NEGATIVE(memory, reclaimable);
  return {};
}

Result<> validate(const Launch& launch) {
  GPUPROBE_NOT_NEGATIVE(launch, grid);
  GPUPROBE_NOT_NEGATIVE(launch, block);
  GPUPROBE_NOT_NEGATIVE(launch, opt_in);
  GPUPROBE_NOT_NEGATIVE(launch, cluster);
  GPUPROBE_NOT_NEGATIVE(launch, global_memory);
  if (launch.memory) GPUPROBE_TRY(at("memory", validate(*launch.memory)));
  if (negative(launch.carveout) || launch.carveout > 100)
    return invalid("carveout is from 0 to 100");
  if (launch.dynamic_shared < 0) return invalid("dynamic_shared is negative");
  return {};
}

Result<> validate(const Kernel& kernel) {
  GPUPROBE_NOT_NEGATIVE(kernel, registers);
  GPUPROBE_NOT_NEGATIVE(kernel, static_shared);
  GPUPROBE_NOT_NEGATIVE(kernel, stack);
  GPUPROBE_NOT_NEGATIVE(kernel, max_threads);
  GPUPROBE_NOT_NEGATIVE(kernel, launch_bounds);
  GPUPROBE_NOT_NEGATIVE(kernel, required_block);
  GPUPROBE_NOT_NEGATIVE(kernel, cluster);
  GPUPROBE_NOT_NEGATIVE(kernel, max_cluster_size);
  GPUPROBE_NOT_NEGATIVE(kernel, parameter_bytes);
  GPUPROBE_NOT_NEGATIVE(kernel, barriers);
  GPUPROBE_NOT_NEGATIVE(kernel, module_globals);
  return {};
}

bool has_error(const CheckResult& result) {
  return std::any_of(result.findings.begin(), result.findings.end(),
                     [](const Finding& finding) { return finding.severity == Severity::kError; });
}

}  // namespace gpuprobe
