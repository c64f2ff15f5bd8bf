#include <algorithm>

#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "tune/launch_search.hpp"

namespace gpuprobe {
namespace {

// One run of `tune` on a program. Every kernel tries a candidate of its own in each run.
class ProgramTuning {
 public:
  ProgramTuning(Api& api, const std::vector<std::string>& command, const TuneOptions& options)
      : api_(api),
        setup_{.command = command},
        options_(options),
        program_(options.check, options.timeout_seconds) {}

  Result<ProgramResult> go() {
    // Asked first, so that a store which is away shows before anything runs.
    result_.store =
        GPUPROBE_TRY(api_.call(ListRequest{.kind = RecordKind::kSpec, .page_size = 1})).store;
    catch_interruptions();
    options_.progress(cat("[1/", options_.budget, "] the program as it is"));
    const TimedRun first = GPUPROBE_TRY(run({}));
    if (first.failure) return invalid("the program fails before any tuning: ", *first.failure);
    GPUPROBE_TRY(start_searches(first));

    for (std::size_t number = 2; number <= options_.budget; ++number) {
      std::vector<Candidate> candidates;
      for (const auto& search : searches_) {
        if (const auto block = search->next()) candidates.push_back({search.get(), *block});
      }
      if (candidates.empty()) break;
      options_.progress(cat('[', number, '/', options_.budget, "] ",
                            counted(std::ssize(candidates), "candidate")));
      GPUPROBE_TRY(try_candidates(candidates, false));
    }

    PutRequest request;
    for (const auto& search : searches_) {
      search->add_results(request);
      if (search->obstacle().empty()) {
        result_.kernels.push_back(search->result());
      } else {
        result_.skipped[search->name()] = search->obstacle();
      }
    }
    if (!request.records.empty()) GPUPROBE_TRY(api_.call(request));
    return std::move(result_);
  }

 private:
  struct Candidate {
    LaunchSearch* search;
    Dim3 block;
  };

  Result<TimedRun> run(std::span<const Candidate> candidates) {
    TrialOrders orders;
    for (const auto& [search, block] : candidates)
      orders.blocks.push_back({search->group(), block});
    ++result_.runs;
    return program_.run(setup_, orders);
  }

  Result<> start_searches(const TimedRun& first) {
    std::map<std::string, const Kernel*> kernels;
    std::map<std::string, const Profile*> gpus;
    std::vector<std::vector<ServedLaunch>> groups;
    for (const TrialNote& note : first.notes) {
      if (!note.launch) continue;
      const LaunchGroup& group = note.launch->group;
      if (note.kernel) kernels[group.kernel] = &*note.kernel;
      if (note.gpu) gpus[group.gpu] = &*note.gpu;
      auto known =
          std::ranges::find(groups, group, [](const auto& launches) { return launches[0].group; });
      if (known == groups.end()) known = groups.emplace(known);
      known->push_back(*note.launch);
    }
    if (groups.empty()) {
      return invalid(
          "the program never called gpuprobe's configure. For values from lookup, name their spec "
          "before --");
    }
    for (const std::vector<ServedLaunch>& launches : groups) {
      const LaunchGroup& group = launches[0].group;
      if (!kernels.contains(group.kernel) || !gpus.contains(group.gpu))
        return unavailable("the program's notes are incomplete; is the disk full?");
      searches_.push_back(
          GPUPROBE_TRY(LaunchSearch::start(api_, *kernels[group.kernel], *gpus[group.gpu], launches,
                                           options_.budget, options_.seed)));
      searches_.back()->report_time(first, std::nullopt);
    }
    return {};
  }

  // After a failure, each half runs with the other kernels as they were, until one is to blame.
  Result<> try_candidates(std::span<const Candidate> candidates, bool has_failed) {
    const TimedRun outcome = GPUPROBE_TRY(run(candidates));
    if (!outcome.failure) {
      for (const auto& [search, block] : candidates) search->report_time(outcome, block);
      return {};
    }
    if (!has_failed) {
      options_.progress(cat("the run failed (", *outcome.failure, "); looking for the cause"));
      const TimedRun control = GPUPROBE_TRY(run({}));
      if (control.failure)
        return invalid("the program now fails without any candidate, so nothing is stored: ",
                       *control.failure);
    }
    if (candidates.size() > 1) {
      GPUPROBE_TRY(try_candidates(candidates.first(candidates.size() / 2), true));
      return try_candidates(candidates.subspan(candidates.size() / 2), true);
    }
    // One failure may be chance, and a ban is for every program that has the kernel.
    if (!has_failed) return try_candidates(candidates, true);
    const auto& [search, block] = candidates[0];
    options_.progress(cat(search->name(), " fails with a block of ", to_text(block)));
    search->report_failure(block, *outcome.failure);
    return {};
  }

  Api& api_;
  const Child::Setup setup_;
  const TuneOptions& options_;
  TunedProgram program_;
  std::vector<std::unique_ptr<LaunchSearch>> searches_;
  ProgramResult result_;
};

}  // namespace

Result<ProgramResult> tune_program(Api& api, const std::vector<std::string>& command,
                                   const TuneOptions& options) {
  return ProgramTuning(api, command, options).go();
}

}  // namespace gpuprobe
