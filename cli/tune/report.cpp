#include "cli/tune/report.hpp"

#include <algorithm>

#include "cli/render/table.hpp"
#include "io/json.hpp"
#include "tune/numbers.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kRowsShown = 5;

// Written by hand, since another tuner's values need not be integers.
std::string values_json(const SearchSpace& space, std::size_t candidate) {
  std::vector<std::string> values;
  for (std::size_t axis = 0; axis < space.axes().size(); ++axis)
    values.push_back(
        cat(to_json(space.axes()[axis].name), ": ", space.value(candidate, axis).text));
  return cat('{', join(values, ", "), '}');
}

std::string trial_json(const SearchSpace& space, const Tried& trial) {
  const bool failed = trial.times.empty();
  return cat("{\"values\": ", values_json(space, trial.candidate),
             ", \"time_ms\": ", failed ? "null" : to_json(median(trial.times)),
             ", \"runs\": ", trial.times.size(),
             ", \"failure\": ", failed ? to_json(trial.failure) : "null", '}');
}

std::string ratio_text(double time, double best) { return formatted("%.3fx", time / best); }

}  // namespace

std::string tuning_json(const TuneResult& result) {
  const auto& [space, tried, settled, gpu, dropped, optimum_ms, store, is_replay, name,
               untuned_ms] = result;
  const Tried* best = fastest(tried);
  std::vector<std::string> trials;
  for (const Tried& trial : tried) trials.push_back(trial_json(space, trial));
  std::string out = cat("{\n  \"best\": ", best ? trial_json(space, *best) : "null",
                        ",\n  \"trials\": [\n    ", join(trials, ",\n    "),
                        "\n  ],\n  \"gpu\": ", to_json(gpu), ",\n  \"candidates\": ", space.size());
  if (!name.empty())
    return cat(out, ",\n  \"name\": ", to_json(name), ",\n  \"untuned_ms\": ", to_json(untuned_ms),
               "\n}");
  if (is_replay) return cat(out, ",\n  \"optimum_ms\": ", to_json(optimum_ms), "\n}\n");
  return cat(out, ",\n  \"dropped\": ", to_json(dropped), ",\n  \"settled\": ", to_json(settled),
             ",\n  \"store\": ", to_json(store), "\n}\n");
}

std::string tuning_text(const TuneResult& result) {
  const auto& [space, tried, settled, gpu, dropped, optimum_ms, store, is_replay, name,
               untuned_ms] = result;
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
  if (!is_replay) summary.add({"stored in", store.empty() ? "nothing was stored" : store});
  return cat(good.empty() ? "" : times.text() + '\n', bad.empty() ? "" : failures.text() + '\n',
             summary.text());
}

std::string program_json(const ProgramResult& result) {
  std::vector<std::string> kernels;
  for (const TuneResult& kernel : result.kernels) kernels.push_back(tuning_json(kernel));
  return cat("{\"kernels\": [", join(kernels, ", "), "],\n\"skipped\": ", to_json(result.skipped),
             ",\n\"runs\": ", result.runs, ",\n\"store\": ", to_json(result.store), "}\n");
}

std::string program_text(const ProgramResult& result) {
  Table kernels({"kernel and elements", "best", "time", "before", "tried"});
  Table notes;
  for (const TuneResult& kernel : result.kernels) {
    const Tried* best = fastest(kernel.tried);
    const double time = best == nullptr ? 0 : median(best->times);
    kernels.add({kernel.name, best == nullptr ? "none" : kernel.space.describe(best->candidate),
                 time_text(time),
                 best != nullptr && kernel.untuned_ms ? ratio_text(*kernel.untuned_ms, time) : "",
                 cat(kernel.tried.size(), " of ", kernel.space.size())});
    for (const Tried& trial : kernel.tried) {
      if (trial.times.empty())
        notes.add({"bad", cat(kernel.name, " with ", kernel.space.describe(trial.candidate), ": ",
                              trial.failure)});
    }
  }
  for (const auto& [name, reason] : result.skipped)
    notes.add({"not tuned", cat(name, ": ", reason)});
  notes.add({"runs", cat(result.runs)});
  if (result.kernels.empty()) return notes.text();
  notes.add({"stored in", result.store});
  return cat(kernels.text(), '\n', notes.text());
}

std::string candidates_json(const TuneResult& result) {
  std::vector<std::string> rows;
  for (std::size_t i = 0; i < result.space.size(); ++i)
    rows.push_back(values_json(result.space, i));
  return cat("{\n  \"candidates\": [\n    ", join(rows, ",\n    "),
             "\n  ],\n  \"gpu\": ", to_json(result.gpu),
             ",\n  \"dropped\": ", to_json(result.dropped), "\n}\n");
}

std::string candidates_text(const TuneResult& result) {
  std::string text;
  for (std::size_t i = 0; i < result.space.size(); ++i) text += result.space.describe(i) + '\n';
  Table summary;
  summary.add({"candidates", cat(result.space.size())});
  summary.add({"gpu", result.gpu.empty() ? "none, so no rule was applied; name one with --gpu"
                                         : result.gpu});
  for (const auto& [code, count] : result.dropped)
    summary.add({"dropped", cat(count, " for ", code)});
  return cat(text, text.empty() ? "" : "\n", summary.text());
}

}  // namespace gpuprobe
