#include "tune/stored.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "core/suggest/choices.hpp"

namespace gpuprobe {
namespace {

// The nearest run counts in full, the next half, and so on.
constexpr std::size_t kMostRunsHinting = 3;
constexpr double kWeightOfEstimates = 0.25;

double time_of(const Choice& choice) { return choice.time_ms.value_or(HUGE_VAL); }

}  // namespace

TuningTarget TuningTarget::of(Choice blank, const Profile& gpu) {
  blank.gpu = reported_name(gpu);
  blank.compute_capability = gpu.compute_capability;
  blank.multiprocessors = gpu.multiprocessors;
  blank.how = How::kTuned;
  return {std::move(blank), gpu};
}

bool TuningTarget::is_earlier_result(const Choice& choice) const {
  const bool bad = choice.kind == ChoiceKind::kBad;
  return choice.how == How::kTuned && choice.spec == blank.spec && choice.kernel == blank.kernel &&
         is_for(choice, gpu) &&
         (bad ? choice.failed_size_class : choice.size_class) == blank.size_class &&
         (!choice.dimensions || choice.dimensions == blank.dimensions);
}

Choice TuningTarget::result(Values values, const Tried& tried) const {
  Choice choice = blank;
  choice.values = std::move(values);
  if (tried.times.empty()) {
    choice.kind = ChoiceKind::kBad;
    choice.note = tried.failure;
    // What failed at one size is not trusted at any.
    choice.failed_size_class = std::exchange(choice.size_class, std::nullopt);
  } else {
    choice.kind = ChoiceKind::kMeasured;
    choice.note = counted(std::ssize(tried.times), "run");
    choice.time_ms = median(tried.times);
  }
  return choice;
}

Result<std::vector<Record>> stored_choices(Api& api, const std::string& subject) {
  std::vector<Record> records;
  ListRequest request{.kind = RecordKind::kChoice, .subject = subject};
  do {
    ListResponse page = GPUPROBE_TRY(api.call(request));
    std::ranges::move(page.records, std::back_inserter(records));
    request.cursor = page.next_cursor;
  } while (request.cursor);
  return records;
}

std::vector<Hint> hints_from(std::span<const Choice> choices, const TuningTarget& target,
                             const FindCandidate& find, std::span<const Hint> estimates) {
  // Times are comparable only within one GPU, size and build.
  using Source =
      std::tuple<std::string, std::optional<Count>, std::string, std::optional<std::string>>;
  struct Run {
    double weight;
    double best_ms;
  };
  struct Sum {
    double speeds = 0;
    double weights = 0;
  };
  std::map<Source, Run> runs;
  std::map<std::size_t, Sum> sums;
  // These come nearest first, and fastest first within a run.
  for (const auto& [choice, basis] : rank_choices(choices, target.gpu, target.blank.size_class)) {
    const Source source{choice->gpu, choice->size_class, choice->kernel, choice->code};
    if (!(choice->time_ms > 0) || (runs.size() == kMostRunsHinting && !runs.contains(source)))
      continue;
    const std::optional<std::size_t> candidate = find(choice->values);
    if (!candidate) continue;
    const Run first{std::ldexp(1.0, -static_cast<int>(runs.size())), time_of(*choice)};
    const Run& run = runs.try_emplace(source, first).first->second;
    sums[*candidate].speeds += run.weight * std::min(1.0, run.best_ms / time_of(*choice));
    sums[*candidate].weights += run.weight;
  }
  for (const auto& [candidate, speed] : estimates) {
    sums[candidate].speeds += kWeightOfEstimates * speed;
    sums[candidate].weights += kWeightOfEstimates;
  }
  std::vector<Hint> hints;
  for (const auto& [candidate, sum] : sums) hints.push_back({candidate, sum.speeds / sum.weights});
  return hints;
}

void add_results(const TuningTarget& target, std::vector<Choice> results,
                 std::span<const Record> stored, PutRequest& request) {
  const auto winner = std::ranges::min_element(results, {}, time_of);
  if (winner == results.end() || !winner->time_ms) return;
  std::map<Values, const Choice*> tried;
  for (const Choice& result : results) tried[result.values] = &result;

  // An earlier time of a candidate that was not tried again may be lower than the winner's.
  std::vector<const Record*> rivals;
  const Choice* earlier_winner = nullptr;
  for (const Record& record : stored) {
    const Choice& old = record.choice.value();
    if (!target.is_earlier_result(old)) continue;
    const auto again = tried.find(old.values);
    const bool ran_well = again != tried.end() && again->second->time_ms;
    // A bad mark is lifted by a success, and a time is void after a failure.
    if (again != tried.end() && ran_well != old.time_ms.has_value())
      request.remove.push_back(record.key);
    // The times of other code never outrank this run's, and say nothing about its winner's.
    if (old.code && target.blank.code && old.code != target.blank.code) continue;
    if (old.time_ms && (earlier_winner == nullptr || old.time_ms < earlier_winner->time_ms))
      earlier_winner = &old;
    if (again == tried.end() && time_of(old) <= time_of(*winner)) rivals.push_back(&record);
  }
  if (!rivals.empty() && earlier_winner->values == winner->values) {
    // The run found nothing better and tried less, so the earlier run's order stands.
    winner->time_ms = earlier_winner->time_ms;
    winner->note = earlier_winner->note;
  } else {
    // The earlier winner was beaten, failed or is no candidate now, so its rivals' times are stale.
    for (const Record* rival : rivals) request.remove.push_back(rival->key);
  }
  for (Choice& result : results) request.records.push_back({.choice = std::move(result)});
}

}  // namespace gpuprobe
