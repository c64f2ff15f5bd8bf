#pragma once

#include "core/spec/prefilter.hpp"
#include "core/spec/ranking.hpp"
#include "core/suggest/choices.hpp"

namespace gpuprobe {

// One GPU that values are sought for.
struct FitTarget {
  FitTarget(const CompiledSpec& spec, const Profile& gpu, std::span<const Choice* const> banned);

  // How unsure a verdict is: 0 for "ok", and more for each thing that could not be judged.
  static Count doubts_of(const CheckResult& result);

  Trial trial;
  Prefilter prefilter;
  Bans bans;
  // The best point among those with the fewest doubts.
  std::optional<Point> best;
  Count doubts = 0;
};

// Searches a spec for several GPUs in one pass over its points. Not thread-safe.
class Solver {
 public:
  // For one request. Past it, the request is refused rather than left to run for minutes.
  static constexpr Count kMostChecks = 4'000'000;

  Solver(const CompiledSpec& spec, const Ranking& ranking) : spec_(spec), ranking_(ranking) {}

  // Sets `best` where anything fits.
  Result<> solve(std::vector<FitTarget*> targets);
  // The best point that suits every GPU, with no more doubts on any than that GPU's own best has.
  // Call solve() first.
  Result<std::optional<Point>> solve_common(std::vector<FitTarget*> targets);
  // For each resource of each kernel, the point that uses least of it.
  Result<std::vector<Point>> least_demanding() const;
  // Counts other work for the same request, in steps of an expression.
  Result<> spend(Count steps);

 private:
  // The verdict's doubts, or nothing if the point is refused or banned.
  std::optional<Count> try_point(FitTarget& target, const Point& point, const Demand& demand);
  Result<> sweep(const Ranking::Visitor& visit);

  const CompiledSpec& spec_;
  const Ranking& ranking_;
  Count steps_ = 0;
};

}  // namespace gpuprobe
