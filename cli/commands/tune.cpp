#include "cli/command.hpp"
#include "cli/tune/run.hpp"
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
        "--gpu", "GPU", options_.gpu,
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
    options_.path = spec_ + replay_;
    options_.budget = budget_.value_or(kDefaultBudget);
    options_.seed = seed_.value_or(0);
    const auto tune = replay_.empty() ? tune_spec : replay_search;
    return GPUPROBE_TRY(tune(session, options_)) ? kExitClean : kExitFindings;
  }

 private:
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
