#include "tune/tune.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "core/suggest/choices.hpp"
#include "tune/measurement_log.hpp"
#include "tune/numbers.hpp"
#include "tune/results.hpp"

namespace gpuprobe {
namespace {

Result<Candidates> allowed_candidates(const CompiledSpec& spec, const TuningTarget& target,
                                      std::span<const Record> stored) {
  // What an earlier run found bad gets another chance, since the code may have been mended.
  std::vector<Choice> others;
  for (const Record& record : stored) {
    if (!target.is_earlier_result(record.choice.value())) others.push_back(record.choice.value());
  }
  return at(
      spec.spec().name,
      find_candidates(spec, target.gpu, bans_for(others, target.gpu, target.blank.size_class)));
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
                                   : command_runner(job_, gpu_);
    target_ = target_of(job_, gpu_);
    GPUPROBE_TRY(choose_candidates());
    log_ = GPUPROBE_TRY(MeasurementLog::open(job_, gpu_, options_.restart));
    tuner_ = std::make_unique<Tuner>(candidates_.space, candidates_.blocks, options_.budget,
                                     options_.seed, hints());
    resume();

    // Starting from these, a new run cannot end with a slower answer than the last one gave.
    for (const Choice* earlier : earlier_times()) {
      if (tuner_->best() == nullptr) GPUPROBE_TRY(try_first(earlier->values));
    }
    if (job_.reference) GPUPROBE_TRY(try_first(*job_.reference));
    while (const auto candidate = tuner_->next_trial()) GPUPROBE_TRY(measure(*candidate));
    while (const auto candidate = tuner_->next_repeat()) GPUPROBE_TRY(measure(*candidate));
    runner_.reset();

    const std::string stored_in =
        GPUPROBE_TRY(store_results(api_, job_, spec_, candidates_, gpu_, tuner_->tried(), stored_));
    log_.remove();
    return TuneResult{.space = std::move(candidates_.space),
                      .tried = tuner_->tried(),
                      .settled = tuner_->settled(),
                      .gpu = gpu_.name,
                      .dropped = candidates_.dropped,
                      .store = stored_in};
  }

 private:
  Result<> choose_candidates() {
    candidates_ = GPUPROBE_TRY(allowed_candidates(spec_, target_, stored_));
    if (!candidates_.points.empty()) return {};
    std::vector<std::string> reasons;
    for (const auto& [code, count] : candidates_.dropped) reasons.push_back(code);
    return invalid("no candidate can run on ", gpu_.name, ": ",
                   reasons.empty() ? "none meets the constraints" : join(reasons, ", "));
  }

  void resume() {
    for (const Measurement& earlier : log_.earlier()) {
      if (const auto candidate = candidates_.find(spec_, earlier.values))
        tuner_->report(*candidate, earlier.time_ms, earlier.failure, earlier.inconclusive);
    }
    if (tuner_->tried().empty()) return;
    options_.progress(cat("resuming after ", counted(tuner_->tried().size(), "trial")));
  }

  std::vector<Hint> hints() const {
    std::vector<Choice> choices;
    for (const Record& record : stored_) choices.push_back(record.choice.value());
    return hints_from(choices, target_,
                      [&](const Values& values) { return candidates_.find(spec_, values); });
  }

  // Fastest first.
  std::vector<const Choice*> earlier_times() const {
    std::vector<const Choice*> times;
    for (const Record& record : stored_) {
      if (record.choice.value().time_ms && target_.is_earlier_result(record.choice.value()))
        times.push_back(&record.choice.value());
    }
    std::ranges::stable_sort(times, {}, &Choice::time_ms);
    return times;
  }

  Result<> try_first(const Values& values) {
    const auto candidate = candidates_.find(spec_, values);
    if (!candidate || tuner_->has_tried(*candidate) || tuner_->tried().size() >= tuner_->budget())
      return {};
    return measure(*candidate);
  }

  Result<> measure(std::size_t candidate) {
    const bool repeat = tuner_->has_tried(candidate);
    const Measurement result =
        GPUPROBE_TRY(runner_->measure(spec_.values_of(candidates_.points[candidate])));
    GPUPROBE_TRY(log_.append(result));
    tuner_->report(candidate, result.time_ms, result.failure, result.inconclusive);
    const Tried* best = tuner_->best();
    options_.progress(
        cat(repeat ? "[again]" : cat('[', tuner_->tried().size(), '/', tuner_->budget(), ']'), ' ',
            candidates_.space.describe(candidate), ": ",
            result.time_ms ? time_text(*result.time_ms) : result.failure,
            best == nullptr ? "" : cat(" (best ", time_text(median(best->times)), ')')));
    return {};
  }

  Api& api_;
  const TuneOptions& options_;
  const TuneJob& job_;
  CompiledSpec spec_;
  std::vector<Record> stored_;
  Profile gpu_ = options_.gpu;
  TuningTarget target_;
  std::unique_ptr<Runner> runner_;
  Candidates candidates_;
  MeasurementLog log_;
  std::unique_ptr<Tuner> tuner_;
};

}  // namespace

Result<TuneResult> tune_spec(Api& api, const TuneJob& job, const TuneOptions& options) {
  Result<TuneResult> result = Run(api, options, job).go();
  if (!result && interrupted())
    return unavailable("interrupted; run the same command again to resume");
  return result;
}

Result<TuneResult> list_candidates(Api& api, const TuneJob& job, const Profile& gpu) {
  const CompiledSpec spec = GPUPROBE_TRY(CompiledSpec::of(job.spec));
  const std::vector<Record> stored = GPUPROBE_TRY(stored_choices(api, job.spec.name));
  Candidates found = GPUPROBE_TRY(allowed_candidates(spec, target_of(job, gpu), stored));
  return TuneResult{.space = std::move(found.space), .gpu = gpu.name, .dropped = found.dropped};
}

}  // namespace gpuprobe
