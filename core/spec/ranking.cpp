#include "core/spec/ranking.hpp"

#include <algorithm>

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

using Op = Expression::Op;

std::optional<Ranking::Loop> as_loop(const Expression& objective) {
  const Expression::Node* node = &objective.root();
  const Expression::Node& left = objective.node(node->left);
  const bool negated = node->op == Op::kSubtract && left.op == Op::kNumber && left.value == 0;
  if (negated) node = &objective.node(node->right);
  if (node->op != Op::kName) return std::nullopt;
  return Ranking::Loop{static_cast<std::size_t>(node->value), !negated};
}

std::int64_t value_after(Count steps, const Ranking::Loop& loop, const Domain& domain) {
  return domain[loop.descending ? domain.size() - 1 - steps : steps];
}

}  // namespace

Result<Ranking> Ranking::of(const CompiledSpec& spec) {
  Ranking ranking(spec);
  std::vector<Loop>& loops = ranking.loops_;
  const auto add = [&](Loop loop) {
    const auto same = [&](const Loop& other) { return other.parameter == loop.parameter; };
    if (std::none_of(loops.begin(), loops.end(), same)) loops.push_back(loop);
  };
  const std::vector<Formula>& objectives = spec.objectives();
  const bool plain = std::all_of(objectives.begin(), objectives.end(),
                                 [](const Formula& f) { return as_loop(f.expression); });
  if (plain) {
    for (const Formula& objective : objectives) add(as_loop(objective.expression).value());
  }
  for (std::size_t i = 0; i < spec.names().size(); ++i) add({i, true});
  if (!plain) GPUPROBE_TRY(ranking.sort());
  return ranking;
}

Result<> Ranking::run_loops(const Visitor& visit, Count& ordinal) const {
  const std::vector<Domain>& domains = spec_->domains();
  Point point(domains.size());
  std::vector<Count> steps(loops_.size());
  for (const Loop& loop : loops_) {
    point[loop.parameter] = value_after(0, loop, domains[loop.parameter]);
  }
  Demand demand;
  std::uint64_t changed = CompiledSpec::kEveryParameter;
  for (ordinal = 0; ordinal < spec_->combinations(); ++ordinal) {
    if (spec_->constraints().empty() || GPUPROBE_TRY(spec_->broken_constraint(point)) == nullptr) {
      GPUPROBE_TRY(spec_->update(demand, point, changed));
      changed = 0;
      if (!visit(point, demand)) break;
    }
    for (std::size_t i = loops_.size(); i-- > 0;) {
      const std::size_t parameter = loops_[i].parameter;
      if (++steps[i] == domains[parameter].size()) steps[i] = 0;
      point[parameter] = value_after(steps[i], loops_[i], domains[parameter]);
      changed |= std::uint64_t{1} << parameter;
      if (steps[i] != 0) break;
    }
  }
  return {};
}

Result<> Ranking::sort() {
  const std::vector<Formula>& objectives = spec_->objectives();
  const std::size_t width = objectives.size();
  if (spec_->combinations() * static_cast<Count>(width) > kMostSortedKeys) {
    return too_large(objectives[0].place, ": to maximize an expression, combinations times ",
                     "objectives may be at most ", kMostSortedKeys);
  }
  // The first objective sits in the entry, where most comparisons end.
  struct Entry {
    std::int64_t first;
    std::uint32_t ordinal;
  };
  std::vector<Entry> entries;
  std::vector<std::int64_t> others(spec_->combinations() * (width - 1));
  std::optional<Error> mistake;
  Count ordinal = 0;
  const auto score = [&](const Point& point, const Demand&) {
    for (std::size_t i = 0; i < width && !mistake; ++i) {
      const char* fault = nullptr;
      const std::int64_t key = objectives[i].expression.evaluate(point, fault);
      if (fault != nullptr) mistake = spec_->mistake(objectives[i], fault, point);
      if (i == 0) entries.push_back({key, static_cast<std::uint32_t>(ordinal)});
      if (i > 0) others[ordinal * (width - 1) + i - 1] = key;
    }
    return !mistake;
  };
  GPUPROBE_TRY(run_loops(score, ordinal));
  if (mistake) return *mistake;
  const auto rest = [&](const Entry& e) { return others.begin() + e.ordinal * (width - 1); };
  std::stable_sort(entries.begin(), entries.end(), [&](const Entry& a, const Entry& b) {
    if (a.first != b.first) return a.first > b.first;
    return std::lexicographical_compare(rest(b), rest(b) + (width - 1), rest(a),
                                        rest(a) + (width - 1));
  });
  order_.emplace();
  for (const Entry& entry : entries) order_->push_back(entry.ordinal);
  return {};
}

Result<> Ranking::for_each(const Visitor& visit) const {
  Count ordinal = 0;
  if (!order_) return run_loops(visit, ordinal);
  Point point(loops_.size());
  Demand demand;
  std::uint64_t changed = CompiledSpec::kEveryParameter;
  for (std::uint32_t steps : *order_) {
    for (std::size_t i = loops_.size(); i-- > 0;) {
      const std::size_t parameter = loops_[i].parameter;
      const Domain& domain = spec_->domains()[parameter];
      const auto size = static_cast<std::uint32_t>(domain.size());
      point[parameter] = value_after(steps % size, loops_[i], domain);
      changed |= std::uint64_t{1} << parameter;
      steps /= size;
    }
    GPUPROBE_TRY(spec_->update(demand, point, changed));
    changed = 0;
    if (!visit(point, demand)) break;
  }
  return {};
}

Result<> find_mistakes(const Ranking& ranking) {
  // Sorting has been through every point already.
  if (ranking.sorted()) return {};
  return ranking.for_each([](const Point&, const Demand&) { return true; });
}

}  // namespace gpuprobe
