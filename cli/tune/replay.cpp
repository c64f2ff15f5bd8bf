#include "cli/tune/report.hpp"
#include "cli/tune/run.hpp"
#include "core/base/try.hpp"
#include "io/gzip.hpp"
#include "io/tuner_results.hpp"

namespace gpuprobe {

Result<bool> replay_search(Session& session, const TuneOptions& options) {
  const std::string text = GPUPROBE_TRY(read_text_or_gzip(options.path, kMaxTunerResultsBytes));
  const TunerResults results = GPUPROBE_TRY(at(options.path, read_tuner_results(text)));
  Tuner tuner(results.space, conventional_blocks(results.space), options.budget, options.seed);
  while (const auto candidate = tuner.next_trial()) {
    const TunerResults::Outcome& outcome = results.outcomes[*candidate];
    tuner.report(*candidate, outcome.time_ms, outcome.failure);
  }
  TuneReport report{.space = results.space, .tuner = tuner, .gpu = results.gpu};
  for (const TunerResults::Outcome& outcome : results.outcomes) {
    if (outcome.time_ms && (!report.optimum_ms || outcome.time_ms < report.optimum_ms))
      report.optimum_ms = outcome.time_ms;
  }
  session.print(session.json ? report.json() : report.text());
  return tuner.best() != nullptr;
}

}  // namespace gpuprobe
