#include "core/spec/ranking.hpp"

#include <algorithm>

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

using Op = Expression::Op;

std::optional<Ranking::Wheel> as_wheel(const Expression& objective) {
  const Expression::Node* node = &objective.root();
  const Expression::Node& left = objective.node(node->left);
  const bool negated = node->op == Op::kSubtract && left.op == Op::kNumber && left.value == 0;
  if (negated) node = &objective.node(node->right);
  if (node->op != Op::kName) return std::nullopt;
  return Ranking::Wheel{static_cast<std::size_t>(node->value), !negated};
}

std::int64_t value_after(Count turns, const Ranking::Wheel& wheel, const Domain& domain) {
  return domain[wheel.falling ? domain.size() - 1 - turns : turns];
}

}  // namespace

Result<Ranking> Ranking::of(const CompiledSpec& spec) {
  Ranking ranking(spec);
  std::vector<Wheel>& wheels = ranking.wheels_;
  const auto add = [&](Wheel wheel) {
    const auto same = [&](const Wheel& other) { return other.parameter == wheel.parameter; };
    if (std::none_of(wheels.begin(), wheels.end(), same)) wheels.push_back(wheel);
  };
  const std::vector<Formula>& objectives = spec.objectives();
  const bool plain = std::all_of(objectives.begin(), objectives.end(),
                                 [](const Formula& f) { return as_wheel(f.expression); });
  if (plain) {
    for (const Formula& objective : objectives) add(*as_wheel(objective.expression));
  }
  for (std::size_t i = 0; i < spec.names().size(); ++i) add({i, true});
  if (!plain) GPUPROBE_TRY(ranking.sort());
  return ranking;
}

Result<> Ranking::turn_wheels(const Visitor& visit, Count& ordinal) const {
  const std::vector<Domain>& domains = spec_->domains();
  Point point(domains.size());
  std::vector<Count> turns(wheels_.size());
  for (const Wheel& wheel : wheels_) {
    point[wheel.parameter] = value_after(0, wheel, domains[wheel.parameter]);
  }
  Demand demand;
  std::uint64_t changed = CompiledSpec::kEveryParameter;
  for (ordinal = 0; ordinal < spec_->combinations(); ++ordinal) {
    if (spec_->constraints().empty() || GPUPROBE_TRY(spec_->broken_constraint(point)) == nullptr) {
      GPUPROBE_TRY(spec_->update(demand, point, changed));
      changed = 0;
      if (!visit(point, demand)) break;
    }
    for (std::size_t i = wheels_.size(); i-- > 0;) {
      const std::size_t parameter = wheels_[i].parameter;
      if (++turns[i] == domains[parameter].size()) turns[i] = 0;
      point[parameter] = value_after(turns[i], wheels_[i], domains[parameter]);
      changed |= std::uint64_t{1} << parameter;
      if (turns[i] != 0) break;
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
  GPUPROBE_TRY(turn_wheels(score, ordinal));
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
  if (!order_) return turn_wheels(visit, ordinal);
  Point point(wheels_.size());
  Demand demand;
  std::uint64_t changed = CompiledSpec::kEveryParameter;
  for (std::uint32_t turns : *order_) {
    for (std::size_t i = wheels_.size(); i-- > 0;) {
      const std::size_t parameter = wheels_[i].parameter;
      const Domain& domain = spec_->domains()[parameter];
      const auto size = static_cast<std::uint32_t>(domain.size());
      point[parameter] = value_after(turns % size, wheels_[i], domain);
      changed |= std::uint64_t{1} << parameter;
      turns /= size;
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
