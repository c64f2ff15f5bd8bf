#include "cli/tune/report.hpp"

#include <algorithm>

#include "cli/render/table.hpp"
#include "io/json.hpp"
#include "tune/numbers.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kRowsShown = 5;

// Written by hand, since another tuner's values need not be integers.
std::string trial_json(const SearchSpace& space, const Tried& trial) {
  std::vector<std::string> values;
  for (std::size_t axis = 0; axis < space.axes().size(); ++axis)
    values.push_back(
        cat(to_json(space.axes()[axis].name), ": ", space.value(trial.candidate, axis).text));
  const bool failed = trial.times.empty();
  return cat("{\"values\": {", join(values, ", "),
             "}, \"time_ms\": ", failed ? "null" : to_json(median(trial.times)),
             ", \"runs\": ", trial.times.size(),
             ", \"failure\": ", failed ? to_json(trial.failure) : "null", '}');
}

std::string ratio_text(double time, double best) { return formatted("%.3fx", time / best); }

}  // namespace

std::string tuning_json(const TuneResult& result) {
  const auto& [space, tried, settled, gpu, dropped, optimum_ms, store] = result;
  const Tried* best = fastest(tried);
  std::vector<std::string> trials;
  for (const Tried& trial : tried) trials.push_back(trial_json(space, trial));
  std::string out = cat("{\n  \"best\": ", best ? trial_json(space, *best) : "null",
                        ",\n  \"trials\": [\n    ", join(trials, ",\n    "),
                        "\n  ],\n  \"gpu\": ", to_json(gpu), ",\n  \"candidates\": ", space.size());
  if (store.empty()) return cat(out, ",\n  \"optimum_ms\": ", to_json(optimum_ms), "\n}\n");
  return cat(out, ",\n  \"dropped\": ", to_json(dropped), ",\n  \"settled\": ", to_json(settled),
             ",\n  \"store\": ", to_json(store), "\n}\n");
}

std::string tuning_text(const TuneResult& result) {
  const auto& [space, tried, settled, gpu, dropped, optimum_ms, store] = result;
  std::vector<const Tried*> good;
  std::vector<const Tried*> bad;
  for (const Tried& trial : tried) (trial.times.empty() ? bad : good).push_back(&trial);
  std::ranges::stable_sort(good, {}, [](const Tried* trial) { return median(trial->times); });
  const double best = good.empty() ? 0 : median(good[0]->times);

  Table times({"time", "of best", "runs", "values"});
  for (const Tried* trial : std::span(good).first(std::min(good.size(), kRowsShown))) {
    const double time = median(trial->times);
    times.add({time_text(time), ratio_text(time, best), cat(trial->times.size()),
               space.describe(trial->candidate)});
  }
  Table failures({"bad", "why"});
  for (const Tried* trial : std::span(bad).first(std::min(bad.size(), kRowsShown)))
    failures.add({space.describe(trial->candidate), trial->failure});
  if (bad.size() > kRowsShown) failures.add({cat("and ", bad.size() - kRowsShown, " more")});

  Table summary;
  summary.add(
      {"best", good.empty() ? "none: every trial failed" : space.describe(good[0]->candidate)});
  if (!gpu.empty()) summary.add({"gpu", gpu});
  summary.add({"tried", cat(tried.size(), " of ", counted(space.size(), "candidate"))});
  for (const auto& [code, count] : dropped) summary.add({"dropped", cat(count, " for ", code)});
  if (!settled) summary.add({"noise", "too high to tell the fastest few apart"});
  if (optimum_ms && !good.empty())
    summary.add({"found", cat(ratio_text(best, *optimum_ms), " of the file's best, ",
                              time_text(*optimum_ms))});
  if (!store.empty()) summary.add({"stored in", store});
  return cat(good.empty() ? "" : times.text() + '\n', bad.empty() ? "" : failures.text() + '\n',
             summary.text());
}

}  // namespace gpuprobe
