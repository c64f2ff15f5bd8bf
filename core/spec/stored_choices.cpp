#include "core/spec/stored_choices.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

// The prefilter takes one step. The limit is a few seconds of work.
constexpr Count kStepsOfAStoredCheck = 64;
constexpr Count kMostStoredSteps = 400'000'000;

struct ValuesHash {
  std::size_t operator()(const Values* values) const {
    std::size_t hash = 0;
    for (const auto& [name, value] : *values)
      hash = (hash + std::size_t(value)) * 0x9e3779b97f4a7c15 + (hash >> 29);
    return hash;
  }
};
struct ValuesEqual {
  bool operator()(const Values* a, const Values* b) const { return *a == *b; }
};

struct SharedCandidate {
  const Choice* choice;
  bool is_in_every_group = false;
};

// Values that were measured in more of the groups come first, and then those whose worst time is
// nearest to its group's best.
std::vector<SharedCandidate> best_in_every_group(std::span<const StoredChoices::Member> members) {
  struct Score {
    Count groups_without;
    double worst_slowdown = 0;
    double total_slowdown = 0;
    const Choice* choice;

    auto operator<=>(const Score&) const = default;
  };
  std::vector<const ServedChoice*> groups;
  std::set<const void*> seen;
  for (const StoredChoices::Member& member : members) {
    if (member.served && seen.insert(member.served->group.choices.data()).second)
      groups.push_back(&*member.served);
  }
  std::vector<SharedCandidate> ordered;
  if (groups.size() == 1) {
    for (const Choice* choice : groups[0]->group.choices) ordered.push_back({choice, true});
    return ordered;
  }
  std::vector<Score> scores;
  std::unordered_map<const Values*, std::size_t, ValuesHash, ValuesEqual> places;
  for (const ServedChoice* served : groups) {
    const double best = served->group.choices.front()->time_ms.value_or(0);
    for (const Choice* choice : served->group.choices) {
      const auto [place, is_new] = places.try_emplace(&choice->values, scores.size());
      if (is_new) scores.push_back({.groups_without = std::ssize(groups), .choice = choice});
      Score& score = scores[place->second];
      const double slowdown = best > 0 && choice->time_ms ? *choice->time_ms / best : 1;
      --score.groups_without;
      score.worst_slowdown = std::max(score.worst_slowdown, slowdown);
      score.total_slowdown += slowdown;
    }
  }
  std::sort(scores.begin(), scores.end());
  for (const Score& score : scores) ordered.push_back({score.choice, score.groups_without == 0});
  return ordered;
}

}  // namespace

StoredChoices::StoredChoices(const CompiledSpec& spec, std::span<const Choice> choices)
    : spec_(spec), choices_(choices), index_(choices), costs_(choices.size()) {}

const StoredChoices::Costs* StoredChoices::costs_of(const Choice& choice) {
  std::optional<std::unique_ptr<Costs>>& known = costs_[&choice - choices_.data()];
  if (known) return known->get();
  known.emplace();
  steps_ += kStepsOfAStoredCheck + spec_.steps();
  Result<Point> point = spec_.point_of(choice.values);
  if (!point) return nullptr;
  const Result<const Formula*> broken = spec_.broken_constraint(*point);
  if (!broken || *broken != nullptr) return nullptr;
  const Result<Demand> demand = spec_.demand_of(*point);
  if (!demand) return nullptr;
  *known = std::make_unique<Costs>(Costs{*std::move(point), *demand});
  (*known)->usage.measure(spec_, *demand);
  return known->get();
}

Result<Verdict> StoredChoices::verdict_on(FitTarget& target, const Choice& choice, bool has_run) {
  if (++steps_ > kMostStoredSteps) {
    return too_large("too many stored values fail on these GPUs; name fewer GPUs at once");
  }
  const Costs* costs = costs_of(choice);
  if (costs == nullptr || !target.prefilter.passes(costs->usage)) return Verdict::kFails;
  steps_ += kStepsOfAStoredCheck + target.bans.searches();
  if (target.bans.covers(costs->point)) return Verdict::kFails;
  return (has_run ? target.trial.check_measured(costs->demand) : target.trial.check(costs->demand))
      .verdict;
}

Result<std::optional<ServedChoice>> StoredChoices::serve(FitTarget& target,
                                                         std::optional<Count> size_class) {
  if (target.trial.always_fails()) return std::optional<ServedChoice>();
  steps_ += 8 * index_.groups();
  for (const RankedGroup& group : index_.rank(target.trial.gpu(), size_class)) {
    for (const Choice* choice : group.choices) {
      const Verdict verdict = GPUPROBE_TRY(verdict_on(target, *choice));
      // Where a fact is unknown, a pin still stands, and so does what ran on this very model.
      const bool vouched_for =
          group.basis != Basis::kTransferred || choice->kind == ChoiceKind::kPinned;
      if (verdict == Verdict::kOk || (verdict == Verdict::kUnknown && vouched_for))
        return std::optional(ServedChoice{choice, costs_of(*choice)->point, group});
    }
  }
  return std::optional<ServedChoice>();
}

// A pin often means that larger values go wrong in a way that the rules cannot see.
std::vector<const Choice*> StoredChoices::least_demanding_pins(std::span<const Member> members) {
  std::vector<const Choice*> pins;
  for (const Member& member : members) {
    if (member.served && member.has_pin()) pins.push_back(member.served->choice);
  }
  std::ranges::sort(pins, [&](const Choice* a, const Choice* b) {
    return std::tie(costs_of(*a)->usage.kernels[0].amounts, costs_of(*a)->point) <
           std::tie(costs_of(*b)->usage.kernels[0].amounts, costs_of(*b)->point);
  });
  return pins;
}

Result<std::optional<Point>> StoredChoices::serve_all(std::vector<Member> members) {
  std::vector<SharedCandidate> candidates;
  for (const Choice* pin : least_demanding_pins(members)) candidates.push_back({pin});
  if (candidates.empty()) candidates = best_in_every_group(members);
  for (const auto& [candidate, is_in_every_group] : candidates) {
    auto member = members.begin();
    for (; member != members.end(); ++member) {
      const bool has_run =
          is_in_every_group && member->served && member->served->group.basis == Basis::kMeasured;
      const Verdict verdict = GPUPROBE_TRY(verdict_on(*member->target, *candidate, has_run));
      if (verdict != Verdict::kOk && verdict != member->verdict) break;
    }
    if (member == members.end()) return std::optional(costs_of(*candidate)->point);
    // The GPU that refused one candidate is the likeliest to refuse the next.
    std::swap(*member, members.front());
  }
  return std::optional<Point>();
}

}  // namespace gpuprobe
