#include "core/spec/trial.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/rules/check.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

const Kernel* image_on(const Profile& gpu, std::span<const Kernel> images, Judgement& judgement) {
  std::vector<const Kernel*> pointers;
  for (const Kernel& image : images) pointers.push_back(&image);
  return choose_image(gpu, pointers, judgement);
}

bool holds_anything(const ProgramMemory& memory) {
  return memory.allocated > 0 || memory.small_allocations > 0 || memory.module_globals > 0 ||
         memory.reclaimable > 0 || memory.stack || memory.calls_printf || memory.calls_malloc;
}

// Adds what stops another kernel from launching to the result for the whole spec.
void add_other_kernel(CheckResult& all, CheckResult&& other, const std::string& name) {
  if (other.verdict == Verdict::kOk) return;
  if (all.verdict != Verdict::kFails) all.verdict = other.verdict;
  for (const std::string& what : other.unchecked) all.unchecked.push_back(cat(name, ": ", what));
  for (Finding& finding : other.findings) {
    if (finding.severity != Severity::kError) continue;
    finding.message = cat("for ", name, ", ", finding.message);
    all.findings.push_back(std::move(finding));
  }
}

}  // namespace

Trial::Trial(const CompiledSpec& spec, const Profile& gpu)
    : spec_(&spec), gpu_(&gpu), kernels_(spec.kernel_count()) {
  for (std::size_t index = 0; index < kernels_.size(); ++index) choose_kernel(index);
  count_fixed_memory();
}

void Trial::choose_kernel(std::size_t index) {
  auto& [loading, kernel, launch] = kernels_[index];
  const SpecKernel& source = spec_->kernel(index);
  launch.cooperative = spec_->launch(index).cooperative;
  launch.non_portable_cluster = spec_->launch(index).non_portable_cluster;
  if (index > 0) launch.kernel = spec_->spec().other_kernels[index - 1].name;
  if (source.images.empty()) return;

  Judgement judgement;
  if (const Kernel* image = image_on(*gpu_, source.images, judgement)) kernel = *image;
  loading = std::move(judgement).conclude(std::nullopt);
  if (index == 0) launch.kernel = source.images[0].name;

  // Whatever an expression replaces is set to its cheapest, to see if any values could work.
  if (source.registers) kernel.registers = 0;
  if (source.static_shared) kernel.static_shared = 0;
  if (source.stack) kernel.stack = 0;
  if (source.registers || source.launch_bounds) kernel.max_threads.reset();
  always_fails_ |= loading.verdict == Verdict::kFails ||
                   check_launch(*gpu_, kernel, {}, {.describe = false}).verdict == Verdict::kFails;
}

void Trial::count_fixed_memory() {
  const Spec& spec = spec_->spec();
  fixed_memory_ = spec.memory.value_or(ProgramMemory{});
  // Kernels of one module share its globals.
  std::map<Count, Bytes> globals;
  const auto count = [&](const Kernel& kernel) {
    add_launch(fixed_memory_, kernel);
    globals[kernel.module] = std::max(globals[kernel.module], kernel.module_globals);
  };
  for (std::size_t index = 0; index < kernels_.size(); ++index) {
    count(kernels_[index].kernel);
    const Formula* stack = spec_->cost(Demand::kStack, index);
    const char* fault = nullptr;
    if (stack != nullptr && stack->expression.uses() == 0) {
      raise_stack(fixed_memory_, stack->expression.evaluate({}, fault));
    }
  }
  for (std::span<const Kernel> rest = spec.file_kernels; !rest.empty();) {
    const auto in_module = [&](const Kernel& image) { return image.module == rest[0].module; };
    const std::size_t images = std::ranges::find_if_not(rest, in_module) - rest.begin();
    // A module that does not load on this GPU takes none of its memory.
    Judgement unused;
    if (const Kernel* image = image_on(*gpu_, rest.first(images), unused)) count(*image);
    rest = rest.subspan(images);
  }
  for (const auto& [module, bytes] : globals) {
    fixed_memory_.module_globals = saturating_add(fixed_memory_.module_globals, bytes);
  }
}

bool Trial::surely_loads() const {
  return std::ranges::all_of(
      kernels_, [](const KernelOnGpu& one) { return one.loading.verdict == Verdict::kOk; });
}

void Trial::fill_in(std::size_t index, const KernelDemand& demand) {
  Kernel& kernel = kernels_[index].kernel;
  const SpecKernel& given = spec_->kernel(index);
  if (given.registers) kernel.registers = demand.slots[Demand::kRegisters];
  if (given.static_shared) kernel.static_shared = demand.slots[Demand::kStaticShared];
  if (given.stack) kernel.stack = demand.slots[Demand::kStack];
  if (given.launch_bounds) kernel.launch_bounds = demand.slots[Demand::kLaunchBounds];

  Launch& launch = kernels_[index].launch;
  const SpecLaunch& shape = spec_->launch(index);
  if (!shape.grid.empty()) launch.grid = demand.dimensions(Demand::kGrid);
  if (!shape.block.empty()) launch.block = demand.dimensions(Demand::kBlock);
  if (!shape.cluster.empty()) launch.cluster = demand.dimensions(Demand::kCluster);
  if (shape.global_memory) launch.global_memory = demand.slots[Demand::kGlobalMemory];
  launch.dynamic_shared = demand.slots[Demand::kDynamicShared];
  launch.opt_in.reset();
  if (launch.dynamic_shared > default_dynamic_shared(*gpu_, kernel).value_or(kUnbounded)) {
    launch.opt_in = launch.dynamic_shared;
  }
}

CheckResult Trial::check_kernel(std::size_t index) const {
  const auto& [loading, kernel, launch] = kernels_[index];
  if (loading.verdict == Verdict::kFails) return loading;
  CheckResult result = check_launch(*gpu_, kernel, launch, {.describe = false});
  if (loading.verdict == Verdict::kUnknown) {
    if (result.verdict == Verdict::kOk) result.verdict = Verdict::kUnknown;
    result.unchecked.insert(result.unchecked.end(), loading.unchecked.begin(),
                            loading.unchecked.end());
  }
  return result;
}

CheckResult Trial::check(const Demand& demand) {
  ProgramMemory memory = fixed_memory_;
  for (std::size_t index = 0; index < kernels_.size(); ++index) {
    fill_in(index, demand.of(index));
    add_launch(memory, kernel(index));
  }
  kernels_[0].launch.memory = holds_anything(memory) ? std::optional(memory) : std::nullopt;
  CheckResult result = check_kernel(0);
  for (std::size_t index = 1; index < kernels_.size(); ++index) {
    add_other_kernel(result, check_kernel(index), launch(index).kernel);
  }
  return result;
}

CheckResult Trial::check_measured(const Demand& demand) {
  // The spec's own kernel is the one that was timed.
  std::optional<Registers>& registers = kernels_[0].kernel.registers;
  if (registers || spec_->kernel(0).registers) return check(demand);
  registers = 1;
  CheckResult result = check(demand);
  registers.reset();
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
