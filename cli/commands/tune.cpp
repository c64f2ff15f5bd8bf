#include "cli/choice_options.hpp"
#include "cli/command.hpp"
#include "cli/tune/report.hpp"
#include "core/base/try.hpp"
#include "tune/worker.hpp"

namespace gpuprobe {
namespace {

constexpr Count kDefaultBudget = 100;

class TuneCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("SPEC", "", spec_, "A spec with a [tune] table");
    options.text("--replay", "FILE", replay_,
                 "Search a Kernel Tuner cache or T4 file, plain or gzipped, and measure nothing");
    options.count("--budget", budget_, "The most candidates to try; the default is 100");
    options.count("--seed", seed_, "Seeds the search; the default is 0");
    options.text(
        "--gpu", "GPU", options_.device,
        "An index or UUID; for a command, also a model name. The default is the first GPU");
    options.flag("--restart", options_.restart, "Forget an interrupted run and start again");
    options.flag(kWorkerFlag, worker_, "Used by tune itself, to run kernels in a child process");
  }

  Result<int> run(Session& session) override {
    if (worker_) {
      run_worker();
      return kExitClean;
    }
    if (spec_.empty() == replay_.empty()) return invalid("give either a spec or --replay FILE");
    if (budget_ == 0) return invalid("--budget must be at least 1");
    options_.budget = budget_.value_or(kDefaultBudget);
    options_.seed = seed_.value_or(0);
    options_.progress = [&](std::string_view line) { session.tell(line); };
    const TuneResult result =
        GPUPROBE_TRY(replay_.empty() ? tune(session) : replay_search(replay_, options_));
    session.print(session.json ? tuning_json(result) : tuning_text(result));
    return fastest(result.tried) != nullptr ? kExitClean : kExitFindings;
  }

 private:
  Result<TuneResult> tune(Session& session) {
    const TuneJob job = GPUPROBE_TRY(read_tune_job(spec_));
    if (!job.command.empty()) {
      const GpuRef named =
          GPUPROBE_TRY(gpu_reference(options_.device.empty() ? "0" : options_.device));
      const std::vector<Profile> gpus = GPUPROBE_TRY(every_variant(session, {named}));
      if (gpus.size() > 1)
        return invalid("--gpu must name the one GPU that the command runs on, not ",
                       names_text(gpus));
      options_.gpu = gpus[0];
    }
    return tune_spec(session.api(), job, options_);
  }

  std::string spec_;
  std::string replay_;
  std::optional<Count> budget_;
  std::optional<Count> seed_;
  bool worker_ = false;
  TuneOptions options_;
};

const bool kTuneRegistered = register_command<TuneCommand>(
    {"tune", 40, "Measure a kernel's candidates and store the fastest",
     "gpuprobe tune examples/tune/matmul.toml\n"
     "gpuprobe tune --replay cache.json --budget 35 --seed 1"});

}  // namespace
}  // namespace gpuprobe
