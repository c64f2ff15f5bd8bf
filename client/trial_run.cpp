#include "client/trial_run.hpp"

#include <fcntl.h>

#include <algorithm>

#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "core/spec/fit.hpp"
#include "io/json.hpp"

namespace gpuprobe {
namespace {

LaunchGroup group_of(const Profile& gpu, const Kernel& kernel, const Problem& problem) {
  LaunchGroup group{kernel.id, reported_name(gpu), rank_of(problem.elements)};
  if (!problem.grid_stride) group.size_class = size_class_of(volume(problem.elements));
  return group;
}

}  // namespace

TrialRun* TrialRun::current() {
  // Never destroyed, since other threads may launch while the process exits.
  static TrialRun* const run = []() -> TrialRun* {
    const std::optional<std::string> folder = environment(kTrialVariable);
    if (!folder) return nullptr;
    const Result<std::string> text = read_file(cat(*folder, kTrialOrdersFile), 64 * kMiB);
    Result<TrialOrders> orders = text ? from_json<TrialOrders>(*text) : text.error();
    // A process that outlives its run answers as any other does.
    if (!orders) return nullptr;
    auto* const made = new TrialRun;
    made->orders_ = *std::move(orders);
    made->notes_ =
        Descriptor(open(cat(*folder, kTrialNotesFile).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    return made;
  }();
  return run;
}

TrialRun* TrialRun::for_configure() {
  TrialRun* const run = current();
  return run != nullptr && !run->orders_.spec ? run : nullptr;
}

TrialRun* TrialRun::for_lookup(const std::string& name) {
  TrialRun* const run = current();
  return run != nullptr && run->orders_.spec && run->orders_.spec->name == name ? run : nullptr;
}

void TrialRun::configure(const Planner& planner, const Profile& gpu, const Kernel& kernel,
                         const Problem& problem, Plan& plan) const {
  const auto order =
      std::ranges::find(orders_.blocks, group_of(gpu, kernel, problem), &TrialBlock::group);
  Plan candidate;
  if (order != orders_.blocks.end() && plan.basis != Basis::kPinned &&
      planner.plan_with(problem, order->block, candidate) == Obstacle::kNone) {
    plan = candidate;
  }
}

void TrialRun::note(const Profile& gpu, const Kernel& kernel, const Problem& problem,
                    const Plan& plan) {
  const std::lock_guard lock(mutex_);
  auto& noted = noted_[cat(kernel.id, kernel.name, gpu.name)];
  const Dim3& size = problem.elements;
  if (noted.size() == kMostNotedProblems ||
      !noted
           .insert({size.x, size.y, size.z, problem.multiple_of, problem.max_block,
                    plan.dynamic_shared, volume(plan.grid), problem.any_block_size})
           .second) {
    return;
  }
  TrialNote note{.launch = ServedLaunch{group_of(gpu, kernel, problem), problem, plan.grid,
                                        plan.block, plan.basis}};
  if (noted.size() == 1) {
    note.kernel = kernel;
    note.gpu = gpu;
  }
  write(note);
}

Result<FitResponse> TrialRun::look_up(const Profile& gpu) {
  // As a measurement, so that the rules treat it as they will once it is stored.
  const Choice candidate{
      .gpu = reported_name(gpu), .values = orders_.values, .kind = ChoiceKind::kMeasured};
  FitResponse response = GPUPROBE_TRY(resolve(orders_.spec.value(), {&gpu, 1}, {{&candidate, 1}}));
  response.store = "gpuprobe tune";
  const FitResult& result = response.results.at(0);
  write({.gpu = gpu, .values = result.verdict == Verdict::kOk ? result.values : Values{}});
  return response;
}

// One write for each line, so that the lines of several processes do not mix. A line that is lost
// only leaves its launches untimed.
void TrialRun::write(const TrialNote& note) {
  (void)write_all(notes_.get(), to_json(note, JsonStyle::kBrief) + '\n');
}

}  // namespace gpuprobe
