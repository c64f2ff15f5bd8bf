#include "cli/tune/run.hpp"

#include <algorithm>
#include <gpuprobe/types/records.hpp>
#include <set>

#include "cli/choice_options.hpp"
#include "cli/tune/report.hpp"
#include "core/base/try.hpp"
#include "core/suggest/choices.hpp"
#include "tune/journal.hpp"
#include "tune/results.hpp"

namespace gpuprobe {
namespace {

Result<std::vector<Record>> stored_choices(Session& session, const std::string& subject) {
  std::vector<Record> records;
  ListRequest request{.kind = RecordKind::kChoice, .subject = subject};
  do {
    ListResponse page = GPUPROBE_TRY(session.call(request));
    std::ranges::move(page.records, std::back_inserter(records));
    request.cursor = page.next_cursor;
  } while (request.cursor);
  return records;
}

// One run of `tune` on a spec.
class Run {
 public:
  Run(Session& session, const TuneOptions& options, const TuneJob& job)
      : session_(session), options_(options), job_(job) {}

  Result<bool> go() {
    spec_ = GPUPROBE_TRY(CompiledSpec::of(job_.spec));
    // Asked first, so that a store which is away shows before anything is measured.
    stored_ = GPUPROBE_TRY(stored_choices(session_, job_.spec.name));
    catch_interruptions();
    GPUPROBE_TRY(start_runner());
    GPUPROBE_TRY(choose_candidates());
    journal_ = GPUPROBE_TRY(Journal::open(job_, gpu_, options_.restart));
    tuner_.emplace(candidates_.space, candidates_.blocks, options_.budget, options_.seed);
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

    const TuneReport report{.space = candidates_.space,
                            .tuner = *tuner_,
                            .gpu = gpu_.name,
                            .dropped = candidates_.dropped,
                            .store = GPUPROBE_TRY(store())};
    journal_.remove();
    session_.print(session_.json ? report.json() : report.text());
    return tuner_->best() != nullptr;
  }

 private:
  Result<> start_runner() {
    if (job_.command.empty()) {
      runner_ = GPUPROBE_TRY(kernel_runner(job_, options_.gpu, gpu_));
      return {};
    }
    const GpuRef reference = GPUPROBE_TRY(gpu_reference(options_.gpu.empty() ? "0" : options_.gpu));
    const std::vector<Profile> gpus = GPUPROBE_TRY(every_variant(session_, {reference}));
    if (gpus.size() > 1) {
      return invalid("--gpu must name the one GPU that the command runs on, not ",
                     names_text(gpus));
    }
    gpu_ = gpus[0];
    runner_ = command_runner(job_);
    return {};
  }

  Result<> choose_candidates() {
    // What an earlier run found bad gets another chance, since the code may have been mended.
    std::vector<Choice> others;
    for (const Record& record : stored_) {
      if (!is_from_earlier_run(*record.choice, job_, gpu_)) others.push_back(*record.choice);
    }
    const auto size_class =
        job_.elements ? std::optional(size_class_of(*job_.elements)) : std::nullopt;
    candidates_ = GPUPROBE_TRY(
        at(options_.path, find_candidates(spec_, gpu_, bans_for(others, gpu_, size_class))));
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
    session_.tell(cat("resuming after ", counted(tuner_->tried().size(), "trial")));
  }

  std::optional<Values> earlier_best() const {
    const Choice* best = nullptr;
    for (const Record& record : stored_) {
      const Choice& choice = *record.choice;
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
    session_.tell(
        cat(repeat ? "[again]" : cat('[', tuner_->tried().size(), '/', tuner_->budget(), ']'), ' ',
            candidate_text(candidates_.space, candidate), ": ",
            result.time_ms ? time_text(*result.time_ms) : result.failure,
            best == nullptr ? "" : cat(" (best ", time_text(median(best->times)), ')')));
    return {};
  }

  // The new results go in before the old ones go out, so that a crash in between loses nothing.
  Result<std::string> store() {
    if (const Kernel* kernel = served_kernel(job_, spec_, candidates_, gpu_)) {
      std::ranges::move(GPUPROBE_TRY(stored_choices(session_, kernel->id)),
                        std::back_inserter(stored_));
    }
    PutRequest request{
        GPUPROBE_TRY(result_records(job_, spec_, candidates_, gpu_, tuner_->tried()))};
    // A user's ban keeps its own note, or a later run would take it for a mark that it may lift.
    for (const Record& old : stored_) {
      const Choice& ban = *old.choice;
      if (ban.kind != ChoiceKind::kBad || ban.size_class || !is_for(ban, gpu_) ||
          is_from_earlier_run(ban, job_, gpu_))
        continue;
      std::erase_if(request.records, [&](const Record& record) {
        return record.choice && record.choice->kernel == ban.kernel &&
               record.choice->values == ban.values;
      });
    }
    const PutResponse put = GPUPROBE_TRY(session_.call(request));
    const std::set<std::string> written(put.keys.begin(), put.keys.end());
    DeleteRequest removal{superseded(stored_, request.records, job_, gpu_)};
    std::erase_if(removal.keys, [&](const std::string& key) { return written.contains(key); });
    if (!removal.keys.empty()) GPUPROBE_TRY(session_.call(removal));
    return put.store;
  }

  Session& session_;
  const TuneOptions& options_;
  const TuneJob& job_;
  CompiledSpec spec_;
  std::vector<Record> stored_;
  Profile gpu_;
  std::unique_ptr<Runner> runner_;
  Candidates candidates_;
  Journal journal_;
  std::optional<Tuner> tuner_;
};

}  // namespace

Result<bool> tune_spec(Session& session, const TuneOptions& options) {
  const TuneJob job = GPUPROBE_TRY(read_tune_job(options.path));
  return Run(session, options, job).go();
}

}  // namespace gpuprobe
