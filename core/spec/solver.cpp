#include "core/spec/solver.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

// Where a fact is unknown, every point may be in doubt. The search for a surer one ends here.
constexpr Count kMostDoubtfulPoints = 2000;

constexpr Count kStepsOfACheck = 128;
constexpr Count kMostSolverSteps = Solver::kMostChecks * kStepsOfACheck;

// A GPU whose search has not ended.
struct Unsolved {
  FitTarget* target;
  Count doubtful_points = 0;
};

// A filter that passes what could suit any of the GPUs.
Prefilter widest(std::span<const Unsolved> gpus) {
  Prefilter filter = gpus[0].target->prefilter;
  for (const Unsolved& gpu : gpus.subspan(1)) filter.widen(gpu.target->prefilter);
  return filter;
}

// Once a doubtful point is in hand, only a surer one is of use. That needs memory below the
// estimates, and a small block for each kernel whose registers are unknown.
void look_only_for_surer_points(const CompiledSpec& spec, FitTarget& target) {
  target.prefilter.keep_to_safe_memory();
  const std::optional<Multiprocessor> sm = Multiprocessor::of(target.trial.gpu());
  if (!sm) return;
  for (std::size_t index = 0; index < spec.kernel_count(); ++index) {
    const Kernel& kernel = target.trial.kernel(index);
    const Threads safe = safe_block_limit(*sm, kernel);
    if (!kernel.registers && !kernel.launch_bounds &&
        volume(target.trial.launch(index).block.value_or(Dim3{})) > safe) {
      target.prefilter.limit_block(index, safe);
    }
  }
}

}  // namespace

FitTarget::FitTarget(const CompiledSpec& spec, const Profile& gpu,
                     std::span<const Choice* const> banned)
    : trial(spec, gpu), prefilter(spec, trial), bans(spec.names(), banned) {}

Count FitTarget::doubts_of(const CheckResult& result) {
  return result.verdict == Verdict::kOk ? 0 : static_cast<Count>(result.unchecked.size());
}

std::optional<Count> Solver::try_point(FitTarget& target, const Point& point,
                                       const Demand& demand) {
  steps_ += kStepsOfACheck / 8 * target.bans.searches();
  if (target.bans.covers(point)) return std::nullopt;
  steps_ += kStepsOfACheck * static_cast<Count>(spec_.kernel_count());
  const CheckResult result = target.trial.check(demand);
  if (result.verdict == Verdict::kFails) return std::nullopt;
  return FitTarget::doubts_of(result);
}

Result<> Solver::sweep(const Ranking::Visitor& visit) {
  GPUPROBE_TRY(ranking_.for_each([&](const Point& point, const Demand& demand) {
    return visit(point, demand) && steps_ <= kMostSolverSteps;
  }));
  return spend(0);
}

Result<> Solver::spend(Count steps) {
  if ((steps_ += steps) <= kMostSolverSteps) return {};
  return too_large("the search passed its limit of ", kMostChecks,
                   " launch checks; narrow the ranges or name fewer GPUs");
}

Result<> Solver::solve(std::vector<FitTarget*> targets) {
  std::vector<Unsolved> unsolved;
  for (FitTarget* target : targets) {
    if (!target->trial.always_fails()) unsolved.push_back({target});
  }
  if (unsolved.empty()) return {};
  Prefilter any = widest(unsolved);
  SpecUsage usage;
  return sweep([&](const Point& point, const Demand& demand) {
    usage.measure(spec_, demand);
    if (!usage.well_formed || !any.passes(usage)) return true;
    // A filter is cheap, but not for thousands of GPUs.
    steps_ += std::ssize(unsolved) / 2;
    bool narrowed = false;
    for (Unsolved& gpu : unsolved) {
      FitTarget& target = *gpu.target;
      if (!target.prefilter.passes(usage)) continue;
      const std::optional<Count> doubts = try_point(target, point, demand);
      if (!doubts) continue;
      if (!target.best || *doubts < target.doubts) {
        target.best = point;
        target.doubts = *doubts;
        if (*doubts > 0) look_only_for_surer_points(spec_, target);
        narrowed = true;
      }
      if (*doubts == 0 || ++gpu.doubtful_points == kMostDoubtfulPoints) {
        gpu.target = nullptr;
        narrowed = true;
      }
    }
    if (!narrowed) return true;
    std::erase_if(unsolved, [](const Unsolved& gpu) { return gpu.target == nullptr; });
    if (!unsolved.empty()) any = widest(unsolved);
    return !unsolved.empty();
  });
}

Result<std::optional<Point>> Solver::solve_common(std::vector<FitTarget*> targets) {
  for (FitTarget* target : targets) {
    if (target->doubts == 0) {
      target->prefilter.keep_to_safe_memory();
    } else {
      // The search for a surer point may have made the filter reject the one that was kept.
      target->prefilter = Prefilter(spec_, Trial(spec_, target->trial.gpu()));
    }
  }
  // The GPU that refused one point is the likeliest to refuse the next, so it moves to the front.
  const auto all = [&](auto accepts) {
    const auto refuser = std::find_if_not(targets.begin(), targets.end(), accepts);
    if (refuser == targets.end()) return true;
    std::rotate(targets.begin(), refuser, refuser + 1);
    return false;
  };
  std::optional<Point> common;
  SpecUsage usage;
  GPUPROBE_TRY(sweep([&](const Point& point, const Demand& demand) {
    usage.measure(spec_, demand);
    const auto passes_filter = [&](const FitTarget* target) {
      ++steps_;
      return target->prefilter.passes(usage);
    };
    const auto accepts = [&](FitTarget* target) {
      return try_point(*target, point, demand).value_or(kUnbounded) <= target->doubts;
    };
    if (usage.well_formed && all(passes_filter) && all(accepts)) common = point;
    return !common;
  }));
  return common;
}

Result<std::vector<Point>> Solver::least_demanding() const {
  struct Least {
    Point point;
    KernelUsage::Amounts amounts;
    bool well_formed;
  };
  // By kernel, and then by resource.
  std::vector<Least> all;
  SpecUsage usage;
  GPUPROBE_TRY(ranking_.for_each([&](const Point& point, const Demand& demand) {
    usage.measure(spec_, demand);
    std::size_t position = 0;
    for (const auto& [amounts] : usage.kernels) {
      for (int resource = 0; resource < KernelUsage::kResources; ++resource, ++position) {
        if (position == all.size()) all.push_back({point, amounts, usage.well_formed});
        Least& least = all[position];
        if (std::tie(least.well_formed, amounts[resource], amounts) <
            std::tie(usage.well_formed, least.amounts[resource], least.amounts)) {
          least.point = point;
          least.amounts = amounts;
          least.well_formed = usage.well_formed;
        }
      }
    }
    return true;
  }));
  std::vector<Point> points;
  for (Least& least : all) points.push_back(std::move(least.point));
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

}  // namespace gpuprobe
