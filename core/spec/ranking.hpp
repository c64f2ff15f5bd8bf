#pragma once

#include <functional>

#include "core/spec/compiled.hpp"

namespace gpuprobe {

// Enumerates the points that meet a spec's constraints, best first. The spec must outlive it.
class Ranking {
 public:
  // Objectives other than NAME and -NAME need every point to be sorted.
  static constexpr Count kMostSortedKeys = Count{1} << 22;

  // The points are enumerated by nested loops, one for each parameter.
  struct Loop {
    std::size_t parameter;
    bool descending;
  };

  // Returns whether to go on.
  using Visitor = std::function<bool(const Point&, const Demand&)>;

  static Result<Ranking> of(const CompiledSpec& spec);

  // Fails at the first point where an expression overflows, divides by zero or the like.
  Result<> for_each(const Visitor& visit) const;

  // The outermost first. With `sorted`, they only break the objectives' ties.
  const std::vector<Loop>& loops() const { return loops_; }
  bool sorted() const { return order_.has_value(); }

 private:
  explicit Ranking(const CompiledSpec& spec) : spec_(&spec) {}
  Result<> run_loops(const Visitor& visit, Count& ordinal) const;
  Result<> sort();

  const CompiledSpec* spec_;
  std::vector<Loop> loops_;
  // The points, best first, each as its position in the order of the loops.
  std::optional<std::vector<std::uint32_t>> order_;
};

// Evaluates every expression at every point, so that no later question meets a mistake.
Result<> find_mistakes(const Ranking& ranking);

}  // namespace gpuprobe
