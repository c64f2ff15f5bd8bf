#include "core/spec/trial.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/rules/check.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {

Trial::Trial(const CompiledSpec& spec, const Profile& gpu)
    : spec_(&spec), gpu_(&gpu), kernel_{.static_shared = 0, .stack = 0} {
  const Spec& source = spec.spec();
  launch_.cooperative = source.launch.cooperative;
  launch_.non_portable_cluster = source.launch.non_portable_cluster;
  if (source.kernel.images.empty()) return;

  std::vector<const Kernel*> images;
  for (const Kernel& image : source.kernel.images) images.push_back(&image);
  Judgement judgement;
  if (const Kernel* image = choose_image(gpu, images, judgement)) kernel_ = *image;
  loading_ = std::move(judgement).conclude(std::nullopt);
  launch_.kernel = images[0]->name;

  // What the spec's expressions replace is set to its cheapest.
  if (source.kernel.registers) kernel_.registers = 0;
  if (source.kernel.static_shared) kernel_.static_shared = 0;
  if (source.kernel.stack) kernel_.stack = 0;
  if (source.kernel.registers || source.kernel.launch_bounds) kernel_.max_threads.reset();
  hopeless_ = loading_.verdict == Verdict::kFails ||
              check_launch(gpu, kernel_, {}, {.describe = false}).verdict == Verdict::kFails;
}

CheckResult Trial::check(const Demand& demand) {
  if (loading_.verdict == Verdict::kFails) return loading_;
  const SpecKernel& kernel = spec_->spec().kernel;
  const SpecLaunch& launch = spec_->spec().launch;
  if (kernel.registers) kernel_.registers = demand.slots[Demand::kRegisters];
  if (kernel.static_shared) kernel_.static_shared = demand.slots[Demand::kStaticShared];
  if (kernel.stack) kernel_.stack = demand.slots[Demand::kStack];
  if (kernel.launch_bounds) kernel_.launch_bounds = demand.slots[Demand::kLaunchBounds];
  if (!launch.grid.empty()) launch_.grid = demand.dimensions(Demand::kGrid);
  if (!launch.block.empty()) launch_.block = demand.dimensions(Demand::kBlock);
  if (!launch.cluster.empty()) launch_.cluster = demand.dimensions(Demand::kCluster);
  if (launch.global_memory) launch_.global_memory = demand.slots[Demand::kGlobalMemory];
  launch_.dynamic_shared = demand.slots[Demand::kDynamicShared];
  launch_.opt_in.reset();
  if (launch_.dynamic_shared > default_dynamic_shared(*gpu_, kernel_).value_or(kUnbounded)) {
    launch_.opt_in = launch_.dynamic_shared;
  }
  CheckResult result = check_launch(*gpu_, kernel_, launch_, {.describe = false});
  if (!kernel.images.empty() && loading_.verdict == Verdict::kUnknown) {
    if (result.verdict == Verdict::kOk) result.verdict = Verdict::kUnknown;
    result.unchecked.insert(result.unchecked.end(), loading_.unchecked.begin(),
                            loading_.unchecked.end());
  }
  return result;
}

Result<CheckResult> check_values(const CompiledSpec& spec, const Values& values, Trial& trial) {
  const Point point = GPUPROBE_TRY(spec.point_of(values));
  if (const Formula* broken = GPUPROBE_TRY(spec.broken_constraint(point))) {
    return spec.mistake(*broken, "is false", point);
  }
  return trial.check(GPUPROBE_TRY(spec.demand_of(point)));
}

const Finding* first_error(const CheckResult& result) {
  const auto found = std::find_if(result.findings.begin(), result.findings.end(),
                                  [](const Finding& f) { return f.severity == Severity::kError; });
  return found == result.findings.end() ? nullptr : &*found;
}

std::string summary_of(const Finding& finding) {
  std::string text = cat(finding.code, ": ", finding.message);
  if (!finding.requested || !finding.limit) return text;
  return cat(text, " (", *finding.requested, ' ', finding.unit, "; the limit is ", *finding.limit,
             ')');
}

}  // namespace gpuprobe
