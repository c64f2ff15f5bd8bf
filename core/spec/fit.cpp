#include "core/spec/fit.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "core/spec/answer.hpp"
#include "core/suggest/choices.hpp"

namespace gpuprobe {
namespace {

// The first stored choice that the spec still allows and that is known to launch.
std::optional<FitResult> stored_answer(const CompiledSpec& spec, FitTarget& target,
                                       std::span<const RankedChoice> choices) {
  for (const auto& [choice, basis] : choices) {
    const Result<CheckResult> check = check_values(spec, choice->values, target.trial);
    if (!check || check->verdict == Verdict::kFails) continue;
    // What a person pinned, or what ran on this very model, stands where a fact is unknown.
    if (check->verdict == Verdict::kUnknown && basis == Basis::kTransferred) continue;
    const Point point = *spec.point_of(choice->values);
    if (target.bans.covers(point)) continue;
    Result<FitResult> result = answer_with(spec, target, point, basis);
    if (result) return *std::move(result);
  }
  return std::nullopt;
}

class Fitting {
 public:
  Fitting(const CompiledSpec& spec, const Ranking& ranking) : spec_(spec), solver_(spec, ranking) {}

  Result<FitResponse> run(std::span<const Profile> gpus, const StoredValues& stored) && {
    std::optional<Count> size_class;
    if (stored.elements) size_class = size_class_of(*stored.elements);
    std::vector<std::optional<FitResult>> answers;
    targets_.reserve(gpus.size());
    for (const Profile& gpu : gpus) {
      targets_.emplace_back(spec_, gpu, bans_for(stored.choices, gpu, size_class));
      answers.push_back(
          stored_answer(spec_, targets_.back(), rank_choices(stored.choices, gpu, size_class)));
    }
    // Stored values alone answer for one GPU. Several need the solver for what they share.
    if (gpus.size() != 1 || !answers[0]) GPUPROBE_TRY(solver_.solve(all_targets()));
    FitResponse response;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      response.results.push_back(answers[i] ? std::move(answers[i]).value()
                                            : GPUPROBE_TRY(solved_answer(targets_[i])));
    }
    response.common = GPUPROBE_TRY(common_values(response.results));
    return response;
  }

 private:
  std::vector<FitTarget*> all_targets() {
    std::vector<FitTarget*> all;
    for (FitTarget& target : targets_) all.push_back(&target);
    return all;
  }

  Result<FitResult> solved_answer(FitTarget& target) {
    if (target.best) return answer_with_best(spec_, target, solver_);
    if (!least_demanding_) least_demanding_ = GPUPROBE_TRY(solver_.least_demanding());
    return answer_with_miss(spec_, target, *least_demanding_);
  }

  Result<Values> common_values(std::span<const FitResult> results) {
    const auto fails = [](const FitResult& result) { return result.verdict == Verdict::kFails; };
    if (results.empty() || std::any_of(results.begin(), results.end(), fails)) return Values{};
    const auto agrees = [&](const FitResult& result) { return result.values == results[0].values; };
    if (std::all_of(results.begin(), results.end(), agrees)) return results[0].values;
    const std::optional<Point> point = GPUPROBE_TRY(solver_.solve_common(all_targets()));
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
