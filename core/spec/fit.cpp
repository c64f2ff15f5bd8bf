#include "core/spec/fit.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "core/spec/answer.hpp"
#include "core/spec/stored_choices.hpp"

namespace gpuprobe {
namespace {

class Fitting {
 public:
  Fitting(const CompiledSpec& spec, const Ranking& ranking) : spec_(spec), solver_(spec, ranking) {}

  Result<FitResponse> run(std::span<const Profile> gpus, const StoredValues& stored) && {
    std::optional<Count> size_class;
    if (stored.elements) size_class = size_class_of(*stored.elements);
    StoredChoices choices(spec_, stored.choices);
    targets_.reserve(gpus.size());
    for (const Profile& gpu : gpus) {
      FitTarget& target = targets_.emplace_back(spec_, gpu, choices.index().bans(gpu, size_class));
      members_.push_back({&target, GPUPROBE_TRY(choices.serve(target, size_class))});
    }
    GPUPROBE_TRY(solver_.solve(targets_that_are_served(false)));
    FitResponse response;
    for (StoredChoices::Member& member : members_) {
      const std::optional<ServedChoice>& served = member.served;
      response.results.push_back(GPUPROBE_TRY(
          served ? answer_with(spec_, *member.target, served->point, served->group.basis)
                 : solved_answer(*member.target)));
      member.verdict = response.results.back().verdict;
    }
    response.common = GPUPROBE_TRY(common_values(response.results, choices));
    if (stored.depth != nullptr) *stored.depth = choices.depth();
    return response;
  }

 private:
  std::vector<FitTarget*> targets_that_are_served(bool served) {
    std::vector<FitTarget*> found;
    for (const StoredChoices::Member& member : members_) {
      if (member.served.has_value() == served) found.push_back(member.target);
    }
    return found;
  }

  Result<std::optional<Point>> common_point(StoredChoices& choices) {
    std::optional<Point> point = GPUPROBE_TRY(choices.serve_all(members_));
    // Values that nobody pinned would override the pins in silence.
    if (point || std::ranges::any_of(members_, &StoredChoices::Member::has_pin)) return point;
    GPUPROBE_TRY(solver_.solve(targets_that_are_served(true)));
    std::vector<FitTarget*> all;
    for (FitTarget& target : targets_) all.push_back(&target);
    return solver_.solve_common(all);
  }

  Result<FitResult> solved_answer(FitTarget& target) {
    if (target.best) return answer_with_best(spec_, target, solver_);
    if (!least_demanding_) least_demanding_ = GPUPROBE_TRY(solver_.least_demanding());
    return answer_with_miss(spec_, target, *least_demanding_);
  }

  Result<Values> common_values(std::span<const FitResult> results, StoredChoices& choices) {
    const auto fails = [](const FitResult& result) { return result.verdict == Verdict::kFails; };
    if (results.empty() || std::any_of(results.begin(), results.end(), fails)) return Values{};
    const auto agrees = [&](const FitResult& result) { return result.values == results[0].values; };
    if (std::all_of(results.begin(), results.end(), agrees)) return results[0].values;
    const std::optional<Point> point = GPUPROBE_TRY(common_point(choices));
    if (!point) return Values{};
    Values values = spec_.values_of(*point);
    for (const FitResult& result : results) {
      std::erase_if(values,
                    [&](const auto& entry) { return !result.values.contains(entry.first); });
    }
    return values;
  }

  const CompiledSpec& spec_;
  Solver solver_;
  std::vector<FitTarget> targets_;
  std::vector<StoredChoices::Member> members_;
  std::optional<std::vector<Point>> least_demanding_;
};

}  // namespace

Result<FitResponse> fit(const Spec& spec, std::span<const Profile> gpus) {
  const CompiledSpec compiled = GPUPROBE_TRY(CompiledSpec::of(spec));
  const Ranking ranking = GPUPROBE_TRY(Ranking::of(compiled));
  GPUPROBE_TRY(find_mistakes(ranking));
  return Fitting(compiled, ranking).run(gpus, {});
}

Result<FitResponse> resolve(const Spec& spec, std::span<const Profile> gpus,
                            const StoredValues& stored) {
  if (stored.elements.value_or(0) < 0) return invalid("elements is negative");
  const CompiledSpec compiled = GPUPROBE_TRY(CompiledSpec::of(spec));
  const Ranking ranking = GPUPROBE_TRY(Ranking::of(compiled));
  return Fitting(compiled, ranking).run(gpus, stored);
}

Result<> admit(const Spec& spec) {
  if (spec.name.empty())
    return invalid("a stored spec needs a name: add name = \"...\" at its top");
  const CompiledSpec compiled = GPUPROBE_TRY(CompiledSpec::of(spec));
  return find_mistakes(GPUPROBE_TRY(Ranking::of(compiled)));
}

Result<> admit_pin(const CompiledSpec& spec, const Values& values, const Profile& gpu) {
  Trial trial(spec, gpu);
  const CheckResult result = GPUPROBE_TRY(check_values(spec, values, trial));
  const Finding* error = first_error(result);
  if (error == nullptr) return {};
  return invalid("the pin ", to_text(values), " would fail on ", gpu.name, " with ",
                 summary_of(*error));
}

}  // namespace gpuprobe
