#include <algorithm>

#include "core/base/try.hpp"
#include "io/gzip.hpp"
#include "io/tuner_results.hpp"
#include "tune/tune.hpp"

namespace gpuprobe {
namespace {

Result<TunerResults> read_results_file(const std::string& path) {
  const std::string text = GPUPROBE_TRY(read_text_or_gzip(path, kMaxTunerResultsBytes));
  return at(path, read_tuner_results(text));
}

std::optional<double> optimum_of(const TunerResults& file) {
  std::optional<double> optimum;
  for (const auto& [time_ms, failure] : file.outcomes) {
    if (time_ms && (!optimum || time_ms < optimum)) optimum = time_ms;
  }
  return optimum;
}

// The files may list their parameters in different orders. Where the other has more of them, a
// candidate takes the best of its times there.
Result<std::vector<Hint>> hints_for(const SearchSpace& space, const std::string& path) {
  const TunerResults other = GPUPROBE_TRY(read_results_file(path));
  const std::vector<Axis>& axes = other.space.axes();
  std::vector<std::size_t> places;
  for (const Axis& axis : space.axes()) {
    places.push_back(std::ranges::find(axes, axis.name, &Axis::name) - axes.begin());
    if (places.back() == axes.size() && axis.levels.size() > 1)
      return invalid(path, " has no parameter ", quoted(axis.name), ", so it is of another kernel");
  }
  const double optimum = optimum_of(other).value_or(0);
  std::map<std::size_t, double> speeds;
  std::vector<std::string> texts(places.size());
  for (std::size_t i = 0; i < other.space.size(); ++i) {
    for (std::size_t axis = 0; axis < places.size(); ++axis)
      texts[axis] =
          (places[axis] < axes.size() ? other.space.value(i, places[axis]) : space.value(0, axis))
              .text;
    const std::optional<double> time_ms = other.outcomes[i].time_ms;
    if (const auto candidate = space.find(texts))
      speeds[*candidate] =
          std::max(speeds[*candidate], time_ms > 0 ? optimum / time_ms.value() : 0);
  }
  if (speeds.empty()) return invalid(path, " shares no configuration with the replayed file");
  std::vector<Hint> hints;
  for (const auto& [candidate, speed] : speeds) hints.push_back({candidate, speed});
  return hints;
}

}  // namespace

Result<TuneResult> replay_search(const std::string& path, const std::string& prior,
                                 const TuneOptions& options) {
  const TunerResults file = GPUPROBE_TRY(read_results_file(path));
  std::vector<Hint> hints;
  if (!prior.empty()) hints = GPUPROBE_TRY(hints_for(file.space, prior));
  Tuner tuner(file.space, conventional_blocks(file.space), options.budget, options.seed,
              std::move(hints));
  while (const auto next = tuner.next_trial())
    tuner.report(*next, file.outcomes[*next].time_ms, file.outcomes[*next].failure);
  return TuneResult{.space = file.space,
                    .tried = tuner.tried(),
                    .gpu = file.gpu,
                    .optimum_ms = optimum_of(file),
                    .is_replay = true};
}

}  // namespace gpuprobe
