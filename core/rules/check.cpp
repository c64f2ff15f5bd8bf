#include "core/rules/check.hpp"

#include "core/base/try.hpp"
#include "core/rules/adaptation.hpp"
#include "core/rules/alignment.hpp"
#include "core/rules/driver.hpp"
#include "core/rules/repair.hpp"
#include "core/rules/rules.hpp"
#include "core/rules/triton.hpp"
#include "core/rules/worst.hpp"

namespace gpuprobe {
namespace {

constexpr std::array kRules{check_grid,          check_block,   check_registers,
                            check_shared_memory, check_cluster, check_cooperative,
                            check_parameters,    check_stack,   check_global_memory,
                            check_alignment,     check_code,    check_driver_knows_gpu};

void set_names(CheckResult& result, const Profile& gpu, const Kernel& kernel) {
  result.gpu = gpu.name;
  result.node = gpu.node;
  result.kernel = kernel.name;
}

// `judgement` holds what choosing the image has found.
CheckResult apply_rules(const Profile& gpu, const Kernel& kernel, const Launch& launch,
                        const CheckOptions& options, Judgement&& judgement) {
  const bool loads = judgement.passed();
  const std::optional<Multiprocessor> sm = Multiprocessor::of(gpu);
  const Subject subject{gpu, sm, kernel, launch, options.driver};
  for (const auto rule : kRules) rule(subject, judgement);
  CheckResult result = std::move(judgement).conclude(options.runtime_version);
  result.blocks_per_sm = blocks_per_sm(subject);
  if (!options.describe) return result;
  set_names(result, gpu, kernel);
  if (!kernel.arch.empty()) result.arch = kernel.arch;
  // No launch values help a kernel that does not load.
  if (result.verdict != Verdict::kFails || !launch.block || !loads) return result;
  std::optional<Launch> repaired = repair(subject);
  if (repaired &&
      apply_rules(gpu, kernel, *repaired, {.describe = false}, {}).verdict == Verdict::kOk)
    result.fixed = std::move(repaired);
  return result;
}

// Sets `judged` to the image that was chosen, or to any of the module's.
CheckResult check_module(const Profile& gpu, Images module, const Launch& launch,
                         CheckOptions options, const Kernel*& judged) {
  judged = module.front();
  options.sources = nullptr;
  if (judged->triton && !launch.block && launch.dynamic_shared == 0)
    return check_triton(gpu, module, options, judged);
  Judgement judgement;
  const Kernel* chosen = choose_image_of_module(gpu, module, judgement);
  if (chosen != nullptr) {
    judged = chosen;
    check_not_empty(*chosen, module, launch, judgement);
  }
  if (!options.runtime_version) options.runtime_version = judged->toolkit;
  if (chosen != nullptr) return apply_rules(gpu, *chosen, launch, options, std::move(judgement));
  CheckResult result = std::move(judgement).conclude(options.runtime_version);
  set_names(result, gpu, *judged);
  return result;
}

// Says how far a launch that was seen on one GPU tells of this one.
void allow_for_recording(const Profile& gpu, const Kernel& kernel, const Launch& launch,
                         CheckResult& result) {
  if (!launch.seen_on) return;
  doubt_if_adapted(*launch.seen_on, gpu, result);
  if (kernel.image != ImageKind::kDescribed || launch.seen_on->gpu == gpu.name) return;
  result.arch.reset();
  result.unchecked.push_back(cat("recorded on ", launch.seen_on->gpu,
                                 ": on another card the program might choose differently, "
                                 "and its kernel image may be missing or use other resources"));
}

CheckResult check_several_modules(const Profile& gpu, Images images, const Launch& launch,
                                  const CheckOptions& options, FindingSources& sources) {
  const auto modules = modules_for(gpu, images);
  CheckResult worst;
  for (const auto& module : modules) {
    const Kernel* judged = nullptr;
    CheckResult result = check_module(gpu, module, launch, options, judged);
    allow_for_recording(gpu, *judged, launch, result);
    if (options.sources != nullptr && modules.size() > 1) {
      for (const Finding& finding : result.findings)
        sources.by_module.emplace_back(finding, judged);
    }
    if (sources.decided_by == nullptr) {
      worst = std::move(result);
      sources.decided_by = judged;
    } else if (keep_worse(worst, std::move(result))) {
      sources.decided_by = judged;
    }
  }
  // A launch that was repaired for one module may not suit another.
  if (worst.fixed &&
      check_images(gpu, images, *worst.fixed, {.describe = false}).verdict != Verdict::kOk)
    worst.fixed.reset();
  return worst;
}

bool negative(const std::optional<Count>& value) { return value.value_or(0) < 0; }
bool negative(const std::optional<Dim3>& d) { return d && std::min({d->x, d->y, d->z}) < 0; }

}  // namespace

CheckResult check_launch(const Profile& gpu, const Kernel& kernel, const Launch& launch,
                         const CheckOptions& options) {
  CheckResult result = apply_rules(gpu, kernel, launch, options, {});
  if (launch.seen_on) doubt_if_adapted(*launch.seen_on, gpu, result);
  return result;
}

CheckResult check_images(const Profile& gpu, Images images, const Launch& launch,
                         const CheckOptions& options) {
  FindingSources unwanted;
  FindingSources& sources = options.sources != nullptr ? *options.sources : unwanted;
  CheckResult result;
  if (is_one_module(images)) {
    result = check_module(gpu, images, launch, options, sources.decided_by);
    allow_for_recording(gpu, *sources.decided_by, launch, result);
  } else {
    result = check_several_modules(gpu, images, launch, options, sources);
  }
  if (options.describe && !launch.memory && !launch.global_memory) {
    result.unchecked.emplace_back(kAllocationsNotGiven);
  }
  return result;
}

#define GPUPROBE_NOT_NEGATIVE(owner, field) \
  if (negative((owner).field)) return invalid_field(#field, " is negative")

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
    return invalid_field("carveout", " is from 0 to 100");
  if (launch.dynamic_shared < 0) return invalid_field("dynamic_shared", " is negative");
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
  if (kernel.triton) {
    GPUPROBE_NOT_NEGATIVE(*kernel.triton, threads);
    GPUPROBE_NOT_NEGATIVE(*kernel.triton, dynamic_shared);
    GPUPROBE_NOT_NEGATIVE(*kernel.triton, cluster);
  }
  GPUPROBE_NOT_NEGATIVE(kernel, module_globals);
  return {};
}

bool has_error(const CheckResult& result) {
  return std::any_of(result.findings.begin(), result.findings.end(),
                     [](const Finding& finding) { return finding.severity == Severity::kError; });
}

}  // namespace gpuprobe
