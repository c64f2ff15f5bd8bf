#include "tune/launch_search.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "core/kernel/index.hpp"
#include "core/suggest/planner.hpp"

namespace gpuprobe {
namespace {

// The last runs go to timing the leaders again.
constexpr std::size_t kRunsForEachRepeat = 6;

Count elements_of(const ServedLaunch& launch) { return volume(launch.problem.elements); }

}  // namespace

Result<std::unique_ptr<LaunchSearch>> LaunchSearch::start(Api& api, const Kernel& kernel,
                                                          const Profile& gpu,
                                                          std::span<const ServedLaunch> launches,
                                                          std::size_t runs, std::uint64_t seed) {
  auto search = std::make_unique<LaunchSearch>();
  const ServedLaunch& largest = *std::ranges::max_element(launches, {}, elements_of);
  search->group_ = largest.group;
  search->name_ = cat(short_name(kernel), ", ", to_text(largest.problem.elements));
  search->kernel_ = kernel;
  search->target_ = TuningTarget::of({.kernel = kernel.id,
                                      .size_class = size_class_of(elements_of(largest)),
                                      .kernel_name = std::string(short_name(kernel)),
                                      .dimensions = largest.group.dimensions},
                                     gpu);
  if (kernel.id.empty()) search->obstacle_ = "its code could not be identified";
  if (largest.basis == Basis::kPinned) search->obstacle_ = "its block is pinned";
  if (!search->obstacle_.empty()) return search;

  search->stored_ = GPUPROBE_TRY(stored_choices(api, kernel.id));
  const std::vector<Choice> choices =
      GPUPROBE_TRY(api.call(BindRequest{kernel.id, std::string(short_name(kernel))})).choices;
  const std::vector<Hint> estimates = GPUPROBE_TRY(search->find_candidates(choices, launches));
  if (search->blocks_.size() < 2) {
    search->obstacle_ = "it has no choice of block";
    return search;
  }
  const auto find = [&](const Values& values) { return search->find(block_of(values)); };
  search->tuner_ =
      std::make_unique<Tuner>(search->space_, search->blocks_, runs - runs / kRunsForEachRepeat,
                              seed, hints_from(choices, search->target_, find, estimates));
  return search;
}

// The blocks that suit every problem of the group, and how fast the model thinks they are.
Result<std::vector<Hint>> LaunchSearch::find_candidates(std::span<const Choice> choices,
                                                        std::span<const ServedLaunch> launches) {
  const Planner planner = GPUPROBE_TRY(Planner::make(target_.gpu, kernel_, choices));
  const std::vector<std::string> names{"block", "block_y", "block_z"};
  space_ = SearchSpace(std::span(names).first(group_.dimensions));
  const ServedLaunch& largest = *std::ranges::max_element(launches, {}, elements_of);
  std::vector<Planner::Alternative> alternatives = planner.alternatives(largest.problem);
  // The present block must be in the race, or a slower one could replace it.
  if (std::ranges::count(alternatives, largest.block, &Planner::Alternative::block) == 0 &&
      !alternatives.empty())
    alternatives.push_back(
        {largest.block, std::ranges::min(alternatives, {}, &Planner::Alternative::time).time});
  std::ranges::stable_sort(alternatives, {}, &Planner::Alternative::time);

  std::vector<Hint> estimates;
  for (const Planner::Alternative& alternative : alternatives) {
    const Dim3& block = alternative.block;
    const auto suits = [&](const ServedLaunch& launch) {
      Plan plan;
      return planner.plan_with(launch.problem, block, plan) == Obstacle::kNone;
    };
    if (!std::ranges::all_of(launches, suits)) continue;
    std::vector<Level> levels;
    for (int axis = 0; axis < group_.dimensions; ++axis)
      levels.push_back({cat(block[axis]), double(block[axis])});
    estimates.push_back(
        {GPUPROBE_TRY(space_.add(levels)), alternatives[0].time / alternative.time});
    blocks_.push_back(block);
  }
  return estimates;
}

std::optional<std::size_t> LaunchSearch::find(const Dim3& block) const {
  const auto found = std::ranges::find(blocks_, block);
  return found == blocks_.end() ? std::nullopt
                                : std::optional<std::size_t>(found - blocks_.begin());
}

std::optional<Dim3> LaunchSearch::next() {
  if (!obstacle_.empty()) return std::nullopt;
  std::optional<std::size_t> candidate = tuner_->next_trial();
  if (!candidate) candidate = tuner_->next_repeat();
  return candidate ? std::optional(blocks_[*candidate]) : std::nullopt;
}

void LaunchSearch::report_time(const TimedRun& run, std::optional<Dim3> ordered) {
  if (!obstacle_.empty()) return;
  std::vector<const ServedLaunch*> own;
  bool has_other_groups = false;
  for (const TrialNote& note : run.notes) {
    if (!note.launch || note.launch->group.kernel != group_.kernel) continue;
    if (note.launch->group == group_) own.push_back(&*note.launch);
    has_other_groups |= note.launch->group != group_;
  }
  const Dim3 block = ordered.value_or(own.empty() ? Dim3{} : own[0]->block);
  // The grids tell a kernel's groups apart. With only one, the program may choose its own grid.
  Count launches = 0;
  Count nanoseconds = 0;
  for (const KernelTime& time : run.times) {
    const auto is_own = [&](const ServedLaunch* launch) {
      return launch->block == time.block && (launch->grid == time.grid || !has_other_groups);
    };
    if (time.kernel != kernel_.name || std::ranges::none_of(own, is_own)) continue;
    launches += time.launches;
    nanoseconds += time.nanoseconds;
  }
  if (launches == 0 && !ordered)
    obstacle_ = "it was not launched with the block that configure gave";
  const std::optional<std::size_t> candidate = find(block);
  const auto has_block = [&](const ServedLaunch* launch) { return launch->block == block; };
  const bool timed = launches > 0 && std::ranges::all_of(own, has_block);
  if (!candidate || (!timed && (!ordered || tuner_->has_tried(*candidate)))) return;
  if (!ordered) untuned_ = candidate;
  if (timed) {
    tuner_->report(*candidate, std::max<Count>(nanoseconds, 1) * 1e-6 / launches, "");
  } else {
    tuner_->report(*candidate, std::nullopt, "the program did not launch it", true);
  }
}

void LaunchSearch::report_failure(const Dim3& block, std::string failure) {
  tuner_->report(find(block).value(), std::nullopt, std::move(failure));
}

void LaunchSearch::add_results(PutRequest& request) const {
  if (!obstacle_.empty() || tuner_->best() == nullptr) return;
  std::vector<Choice> results;
  for (const Tried& one : tuner_->tried()) {
    if (!one.inconclusive)
      results.push_back(target_.result(values_of(blocks_[one.candidate]), one));
  }
  gpuprobe::add_results(target_, std::move(results), stored_, request);
}

TuneResult LaunchSearch::result() const {
  TuneResult result{.space = space_,
                    .tried = tuner_->tried(),
                    .settled = tuner_->settled(),
                    .gpu = target_.gpu.name,
                    .name = name_};
  const auto untuned = std::ranges::find(result.tried, untuned_, &Tried::candidate);
  if (untuned != result.tried.end() && !untuned->times.empty())
    result.untuned_ms = median(untuned->times);
  return result;
}

}  // namespace gpuprobe
