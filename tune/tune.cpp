#include "tune/tune.hpp"

#include <algorithm>
#include <gpuprobe/types/records.hpp>
#include <set>

#include "core/base/try.hpp"
#include "core/suggest/choices.hpp"
#include "io/gzip.hpp"
#include "io/tuner_results.hpp"
#include "tune/journal.hpp"
#include "tune/numbers.hpp"
#include "tune/results.hpp"

namespace gpuprobe {
namespace {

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

// One run of `tune` on a spec.
class Run {
 public:
  Run(Api& api, const TuneOptions& options, const TuneJob& job)
      : api_(api), options_(options), job_(job) {}

  Result<TuneResult> go() {
    spec_ = GPUPROBE_TRY(CompiledSpec::of(job_.spec));
    // Asked first, so that a store which is away shows before anything is measured.
    stored_ = GPUPROBE_TRY(stored_choices(api_, job_.spec.name));
    catch_interruptions();
    runner_ = job_.command.empty() ? GPUPROBE_TRY(kernel_runner(job_, options_.device, gpu_))
                                   : command_runner(job_);
    GPUPROBE_TRY(choose_candidates());
    journal_ = GPUPROBE_TRY(Journal::open(job_, gpu_, options_.restart));
    tuner_ = std::make_unique<Tuner>(candidates_.space, candidates_.blocks, options_.budget,
                                     options_.seed);
    resume();

    // Starting from these, a new run cannot end with a slower answer than the last one gave.
    for (const auto& values : {earlier_best(), job_.reference}) {
      const auto candidate = values ? candidates_.find(spec_, *values) : std::nullopt;
      if (candidate && !tuner_->has_tried(*candidate) && tuner_->tried().size() < tuner_->budget())
        GPUPROBE_TRY(measure(*candidate));
    }
    while (const auto candidate = tuner_->next_trial()) GPUPROBE_TRY(measure(*candidate));
    while (const auto candidate = tuner_->next_repeat()) GPUPROBE_TRY(measure(*candidate));
    runner_.reset();

    const std::string stored_in = GPUPROBE_TRY(store());
    journal_.remove();
    return TuneResult{.space = std::move(candidates_.space),
                      .tried = tuner_->tried(),
                      .settled = tuner_->settled(),
                      .gpu = gpu_.name,
                      .dropped = candidates_.dropped,
                      .store = stored_in};
  }

 private:
  Result<> choose_candidates() {
    // What an earlier run found bad gets another chance, since the code may have been mended.
    std::vector<Choice> others;
    for (const Record& record : stored_) {
      if (!is_from_earlier_run(record.choice.value(), job_, gpu_))
        others.push_back(record.choice.value());
    }
    const auto size_class =
        job_.elements ? std::optional(size_class_of(*job_.elements)) : std::nullopt;
    candidates_ = GPUPROBE_TRY(
        at(job_.spec.name, find_candidates(spec_, gpu_, bans_for(others, gpu_, size_class))));
    if (!candidates_.points.empty()) return {};
    std::vector<std::string> reasons;
    for (const auto& [code, count] : candidates_.dropped) reasons.push_back(code);
    return invalid("no candidate can run on ", gpu_.name, ": ",
                   reasons.empty() ? "none meets the constraints" : join(reasons, ", "));
  }

  void resume() {
    for (const Measurement& earlier : journal_.earlier()) {
      if (const auto candidate = candidates_.find(spec_, earlier.values))
        tuner_->report(*candidate, earlier.time_ms, earlier.failure);
    }
    if (tuner_->tried().empty()) return;
    options_.progress(cat("resuming after ", counted(tuner_->tried().size(), "trial")));
  }

  std::optional<Values> earlier_best() const {
    const Choice* best = nullptr;
    for (const Record& record : stored_) {
      const Choice& choice = record.choice.value();
      if (!choice.time_ms || !is_from_earlier_run(choice, job_, gpu_)) continue;
      if (best == nullptr || choice.time_ms < best->time_ms) best = &choice;
    }
    return best == nullptr ? std::nullopt : std::optional(best->values);
  }

  Result<> measure(std::size_t candidate) {
    const bool repeat = tuner_->has_tried(candidate);
    const Measurement result =
        GPUPROBE_TRY(runner_->measure(spec_.values_of(candidates_.points[candidate])));
    GPUPROBE_TRY(journal_.append(result));
    tuner_->report(candidate, result.time_ms, result.failure);
    const Tried* best = tuner_->best();
    options_.progress(
        cat(repeat ? "[again]" : cat('[', tuner_->tried().size(), '/', tuner_->budget(), ']'), ' ',
            candidates_.space.describe(candidate), ": ",
            result.time_ms ? time_text(*result.time_ms) : result.failure,
            best == nullptr ? "" : cat(" (best ", time_text(median(best->times)), ')')));
    return {};
  }

  // The new results go in before the old ones go out, so that a crash in between loses nothing.
  Result<std::string> store() {
    if (const Kernel* kernel = served_kernel(job_, spec_, candidates_, gpu_)) {
      std::ranges::move(GPUPROBE_TRY(stored_choices(api_, kernel->id)),
                        std::back_inserter(stored_));
    }
    PutRequest request{
        GPUPROBE_TRY(result_records(job_, spec_, candidates_, gpu_, tuner_->tried()))};
    // A user's ban keeps its own note, or a later run would take it for a mark that it may lift.
    for (const Record& old : stored_) {
      const Choice& ban = old.choice.value();
      if (ban.kind != ChoiceKind::kBad || ban.size_class || !is_for(ban, gpu_) ||
          is_from_earlier_run(ban, job_, gpu_))
        continue;
      std::erase_if(request.records, [&](const Record& record) {
        return record.choice && record.choice->kernel == ban.kernel &&
               record.choice->values == ban.values;
      });
    }
    const PutResponse put = GPUPROBE_TRY(api_.call(request));
    const std::set<std::string> written(put.keys.begin(), put.keys.end());
    DeleteRequest removal{superseded(stored_, request.records, job_, gpu_)};
    std::erase_if(removal.keys, [&](const std::string& key) { return written.contains(key); });
    if (!removal.keys.empty()) GPUPROBE_TRY(api_.call(removal));
    return put.store;
  }

  Api& api_;
  const TuneOptions& options_;
  const TuneJob& job_;
  CompiledSpec spec_;
  std::vector<Record> stored_;
  Profile gpu_ = options_.gpu;
  std::unique_ptr<Runner> runner_;
  Candidates candidates_;
  Journal journal_;
  std::unique_ptr<Tuner> tuner_;
};

}  // namespace

Result<TuneResult> tune_spec(Api& api, const TuneJob& job, const TuneOptions& options) {
  return Run(api, options, job).go();
}

Result<TuneResult> replay_search(const std::string& path, const TuneOptions& options) {
  const std::string text = GPUPROBE_TRY(read_text_or_gzip(path, kMaxTunerResultsBytes));
  TunerResults file = GPUPROBE_TRY(at(path, read_tuner_results(text)));
  Tuner tuner(file.space, conventional_blocks(file.space), options.budget, options.seed);
  while (const auto next = tuner.next_trial())
    tuner.report(*next, file.outcomes[*next].time_ms, file.outcomes[*next].failure);
  TuneResult result{.space = std::move(file.space), .tried = tuner.tried(), .gpu = file.gpu};
  for (const auto& [time_ms, failure] : file.outcomes) {
    if (time_ms && (!result.optimum_ms || time_ms < result.optimum_ms)) result.optimum_ms = time_ms;
  }
  return result;
}

}  // namespace gpuprobe
