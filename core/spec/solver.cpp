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

struct Seeker {
  FitTarget* target;
  Count doubtful_points = 0;
};

Room widest(std::span<const Seeker> seekers) {
  Room room = seekers[0].target->room;
  for (const Seeker& seeker : seekers.subspan(1)) room.widen(seeker.target->room);
  return room;
}

// Without its register count, only small blocks of a kernel can turn a doubt into "ok".
void keep_to_safe_blocks(FitTarget& target) {
  const std::optional<Multiprocessor> sm = Multiprocessor::of(target.trial.gpu());
  const Kernel& kernel = target.trial.kernel();
  if (sm && !kernel.registers && !kernel.launch_bounds &&
      volume(target.trial.launch().block.value_or(Dim3{})) > safe_block_limit(*sm, kernel)) {
    target.room.lower(Load::kThreads, safe_block_limit(*sm, kernel));
  }
}

}  // namespace

FitTarget::FitTarget(const CompiledSpec& spec, const Profile& gpu,
                     std::span<const Choice* const> banned)
    : trial(spec, gpu), room(spec, trial), bans(spec.names(), banned) {}

Count FitTarget::doubts_of(const CheckResult& result) {
  return result.verdict == Verdict::kOk ? 0 : static_cast<Count>(result.unchecked.size());
}

std::optional<Count> Solver::try_point(FitTarget& target, const Point& point,
                                       const Demand& demand) {
  steps_ += kStepsOfACheck / 8 * target.bans.searches();
  if (target.bans.covers(point)) return std::nullopt;
  steps_ += kStepsOfACheck;
  const CheckResult result = target.trial.check(demand);
  if (result.verdict != Verdict::kFails) return FitTarget::doubts_of(result);
  // The rule also counts the stack's padding, which the sieve learns here.
  for (const Finding& finding : result.findings) {
    if (is(finding, FindingCode::kGlobalMemoryTooLarge) && target.room.fixed_stack()) {
      target.room.lower(Load::kMemory, finding.limit.value_or(kUnbounded));
    }
  }
  return std::nullopt;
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
  std::vector<Seeker> seekers;
  for (FitTarget* target : targets) {
    if (!target->trial.hopeless()) seekers.push_back({target});
  }
  if (seekers.empty()) return {};
  Room any = widest(seekers);
  return sweep([&](const Point& point, const Demand& demand) {
    const Load load(spec_, demand);
    if (!load.sound || !any.may_hold(load)) return true;
    // The sieve is cheap, but not for thousands of GPUs.
    steps_ += std::ssize(seekers) / 2;
    bool narrowed = false;
    for (Seeker& seeker : seekers) {
      FitTarget& target = *seeker.target;
      if (!target.room.may_hold(load)) continue;
      const std::optional<Count> doubts = try_point(target, point, demand);
      if (!doubts) continue;
      if (!target.best || *doubts < target.doubts) {
        target.best = point;
        target.doubts = *doubts;
        if (*doubts > 0) keep_to_safe_blocks(target);
        narrowed = true;
      }
      if (*doubts == 0 || ++seeker.doubtful_points == kMostDoubtfulPoints) {
        seeker.target = nullptr;
        narrowed = true;
      }
    }
    if (!narrowed) return true;
    std::erase_if(seekers, [](const Seeker& seeker) { return seeker.target == nullptr; });
    if (!seekers.empty()) any = widest(seekers);
    return !seekers.empty();
  });
}

Result<std::optional<Point>> Solver::solve_common(std::vector<FitTarget*> targets) {
  // Solving may have narrowed a room past the point that it settled for.
  for (FitTarget* target : targets) {
    if (target->doubts > 0) target->room = Room(spec_, Trial(spec_, target->trial.gpu()));
  }
  // The GPU that refused one point is the likeliest to refuse the next, so it moves to the front.
  const auto all = [&](auto accepts) {
    const auto refuser = std::find_if_not(targets.begin(), targets.end(), accepts);
    if (refuser == targets.end()) return true;
    std::rotate(targets.begin(), refuser, refuser + 1);
    return false;
  };
  std::optional<Point> common;
  GPUPROBE_TRY(sweep([&](const Point& point, const Demand& demand) {
    const Load load(spec_, demand);
    const auto has_room = [&](const FitTarget* target) {
      ++steps_;
      return target->room.may_hold(load);
    };
    const auto accepts = [&](FitTarget* target) {
      return try_point(*target, point, demand).value_or(kUnbounded) <= target->doubts;
    };
    if (load.sound && all(has_room) && all(accepts)) common = point;
    return !common;
  }));
  return common;
}

Result<std::vector<Point>> Solver::least_demanding() const {
  std::vector<Point> points;
  std::vector<Load> loads;
  GPUPROBE_TRY(ranking_.for_each([&](const Point& point, const Demand& demand) {
    const Load load(spec_, demand);
    if (points.empty()) {
      points.assign(Load::kKinds, point);
      loads.assign(Load::kKinds, load);
    }
    for (int kind = 0; kind < Load::kKinds; ++kind) {
      const Load& least = loads[kind];
      if (std::tie(least.sound, load.amounts[kind], load.amounts) <
          std::tie(load.sound, least.amounts[kind], least.amounts)) {
        std::copy(point.begin(), point.end(), points[kind].begin());
        loads[kind] = load;
      }
    }
    return true;
  }));
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

}  // namespace gpuprobe
