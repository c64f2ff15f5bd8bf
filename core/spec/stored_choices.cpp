#include "core/spec/stored_choices.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <set>
#include <tuple>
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

// The measured values of several GPUs. Those that were measured in more of the groups come first,
// and then those whose worst time is nearest to its group's best.
//
// The groups are read together from their fastest times on, so a value is complete when its worst
// time comes up. The first candidate is thus found long before a tuner's lists end.
class SharedCandidates {
 public:
  // `depth` is raised as in StoredChoices::depth.
  SharedCandidates(std::span<const StoredChoices::Member> members, Count& depth) : depth_(depth) {
    std::set<const void*> seen;
    for (const StoredChoices::Member& member : members) {
      if (!member.served || !seen.insert(member.served->group.choices.data()).second) continue;
      groups_.push_back(member.served->group.choices);
      queue_up(groups_.size() - 1, 0);
    }
  }

  // Absent after the last.
  std::optional<SharedCandidate> next() {
    while (ready_.empty() && !unread_.empty()) read_equally_slow();
    if (ready_.empty()) return std::nullopt;
    const Score best = ready_.back();
    ready_.pop_back();
    return SharedCandidate{best.choice, best.groups_without == 0};
  }

 private:
  struct Score {
    Count groups_without;
    double worst_slowdown = 0;
    double total_slowdown = 0;
    // Of equals, the one that comes first in the first group wins.
    std::pair<std::size_t, std::size_t> place;
    const Choice* choice;

    auto operator<=>(const Score&) const = default;
  };
  struct Open {
    Score score;
    std::vector<bool> is_in_group;
  };
  // The slowdown, group and position of a group's next choice.
  using Unread = std::tuple<double, std::size_t, std::size_t>;

  void queue_up(std::size_t group, std::size_t position) {
    if (position == groups_[group].size()) return;
    depth_ = std::max(depth_, static_cast<Count>(position) + 1);
    const double best = groups_[group].front()->time_ms.value_or(0);
    const std::optional<double>& time = groups_[group][position]->time_ms;
    unread_.emplace(best > 0 ? time.value_or(HUGE_VAL) / best : 1, group, position);
  }

  void read_equally_slow() {
    const double slowdown = std::get<0>(unread_.top());
    do {
      const auto [ignored, group, position] = unread_.top();
      unread_.pop();
      queue_up(group, position + 1);
      read(slowdown, group, position);
    } while (!unread_.empty() && std::get<0>(unread_.top()) == slowdown);
    if (unread_.empty()) {
      for (const auto& [values, open] : open_) ready_.push_back(open.score);
    }
    std::sort(ready_.begin(), ready_.end(), std::greater{});
  }

  void read(double slowdown, std::size_t group, std::size_t position) {
    const Choice* choice = groups_[group][position];
    const auto [entry, is_new] = open_.try_emplace(&choice->values);
    auto& [score, is_in_group] = entry->second;
    if (is_new) {
      score = {.groups_without = std::ssize(groups_), .place{group, position}, .choice = choice};
      is_in_group.resize(groups_.size());
    }
    // A group can have the same values twice: published, and as the caller's own.
    if (is_in_group[group]) return;
    is_in_group[group] = true;
    score.worst_slowdown = slowdown;
    score.total_slowdown += slowdown;
    score.place = std::min(score.place, {group, position});
    if (--score.groups_without > 0) return;
    ready_.push_back(score);
    open_.erase(entry);
  }

  Count& depth_;
  std::vector<std::span<const Choice* const>> groups_;
  std::priority_queue<Unread, std::vector<Unread>, std::greater<>> unread_;
  // The values that some group has not shown yet.
  std::unordered_map<const Values*, Open, ValuesHash, ValuesEqual> open_;
  // The best is last.
  std::vector<Score> ready_;
};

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
    for (Count looked_at = 0; const Choice* choice : group.choices) {
      depth_ = std::max(depth_, ++looked_at);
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
  const std::vector<const Choice*> pins = least_demanding_pins(members);
  SharedCandidates measured(members, depth_);
  for (std::size_t tried = 0; pins.empty() || tried < pins.size(); ++tried) {
    const std::optional<SharedCandidate> next =
        pins.empty() ? measured.next() : SharedCandidate{pins[tried]};
    if (!next) break;
    const auto [candidate, is_in_every_group] = *next;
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
