#include <unistd.h>

#include "cli/choice_options.hpp"
#include "cli/command.hpp"
#include "cli/tune/report.hpp"
#include "core/base/try.hpp"
#include "io/file.hpp"
#include "run/report/events.hpp"
#include "tune/worker.hpp"

namespace gpuprobe {
namespace {

constexpr Count kDefaultBudget = 100;
constexpr Count kDefaultRuns = 12;

class TuneCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("SPEC", "", spec_, "A spec with a [tune] table, or one that COMMAND looks up");
    options.texts("COMMAND", "COMMAND", command_,
                  "After --: a program to tune by running it. Without a spec, the blocks that it "
                  "gets from configure are tuned");
    options.text(
        "--check", "COMMAND", options_.check,
        "A shell command that gets each run's output as its input, and fails if that is wrong");
    options.count("--timeout", timeout_, "Seconds after which a run counts as hung");
    options.flag("--list", list_,
                 "Print the spec's candidates and measure nothing. It needs no GPU");
    options.text("--replay", "FILE", replay_,
                 "Search a Kernel Tuner cache or T4 file, plain or gzipped, and measure nothing");
    options.text("--prior", "FILE", prior_, "With --replay: another GPU's results to start from");
    options.count("--budget", budget_,
                  "The most candidates to try, 100 by default. For a program without a spec, the "
                  "most runs, 12 by default");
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
    GPUPROBE_TRY(refuse_mixed_options());
    options_.budget =
        budget_.value_or(spec_.empty() && replay_.empty() ? kDefaultRuns : kDefaultBudget);
    options_.seed = seed_.value_or(0);
    if (timeout_) options_.timeout_seconds = *timeout_;
    options_.progress = [&](std::string_view line) { session.tell(line); };
    if (list_) return list(session);
    if (spec_.empty() && replay_.empty()) {
      const ProgramResult result = GPUPROBE_TRY(tune_program(session.api(), command_, options_));
      session.print(session.json ? program_json(result) : program_text(result));
      return result.kernels.empty() ? kExitFindings : kExitClean;
    }
    const TuneResult result =
        GPUPROBE_TRY(replay_.empty() ? tune(session) : replay_search(replay_, prior_, options_));
    session.print(session.json ? tuning_json(result) : tuning_text(result));
    return fastest(result.tried) != nullptr ? kExitClean : kExitFindings;
  }

 private:
  Result<> refuse_mixed_options() const {
    if ((spec_.empty() && command_.empty()) == replay_.empty())
      return invalid("give either a spec, a program after --, or --replay FILE");
    if (!spec_.ends_with(".toml") && access(spec_.c_str(), X_OK) == 0)
      return invalid("to tune a program, put -- before it: gpuprobe tune -- ", spec_);
    if (!prior_.empty() && replay_.empty())
      return invalid(
          "--prior goes with --replay. Other runs start from what is stored, so import the file");
    if (list_ && spec_.empty()) return invalid("--list needs a spec");
    if (spec_.empty() && !options_.device.empty())
      return invalid("--gpu needs a spec. A program is tuned on the GPUs that it uses");
    if (replay_.empty() && !list_ && environment(kDryFolderVariable))
      return invalid("a dry run's times are made up, so nothing can be tuned inside one");
    if (!replay_.empty() && (timeout_ || !options_.check.empty()))
      return invalid("--replay runs nothing, so it takes no --check or --timeout");
    if (budget_ == 0 || timeout_ == 0)
      return invalid(budget_ == 0 ? "--budget" : "--timeout", " must be at least 1");
    return {};
  }

  Result<Profile> named_gpu(Session& session) const {
    const GpuRef named =
        GPUPROBE_TRY(gpu_reference(options_.device.empty() ? "0" : options_.device));
    const std::vector<Profile> gpus = GPUPROBE_TRY(every_variant(session, {named}));
    if (gpus.size() == 1) return gpus[0];
    return invalid("--gpu must name the one GPU that the command runs on, not ", names_text(gpus));
  }

  Result<TuneResult> tune(Session& session) {
    TuneJob job = GPUPROBE_TRY(read_tune_job(spec_, command_));
    if (timeout_) job.timeout_seconds = options_.timeout_seconds;
    job.check = options_.check;
    if (job.command.empty() && !job.check.empty())
      return invalid(
          "--check judges a command's output. A kernel's is compared with tune.reference");
    if (!job.command.empty()) options_.gpu = GPUPROBE_TRY(named_gpu(session));
    return tune_spec(session.api(), job, options_);
  }

  Result<int> list(Session& session) const {
    const TuneJob job = GPUPROBE_TRY(read_tune_job(spec_, command_));
    const bool has_gpu =
        !options_.device.empty() || !GPUPROBE_TRY(session.call(DevicesRequest{})).devices.empty();
    const Profile gpu = has_gpu ? GPUPROBE_TRY(named_gpu(session)) : Profile{};
    const TuneResult result = GPUPROBE_TRY(list_candidates(session.api(), job, gpu));
    session.print(session.json ? candidates_json(result) : candidates_text(result));
    return result.space.size() > 0 ? kExitClean : kExitFindings;
  }

  std::string spec_;
  std::vector<std::string> command_;
  std::string replay_;
  std::string prior_;
  std::optional<Count> budget_;
  std::optional<Count> seed_;
  std::optional<Count> timeout_;
  bool list_ = false;
  bool worker_ = false;
  TuneOptions options_;
};

const bool kTuneRegistered = register_command<TuneCommand>(
    {"tune", 40, "Measure a kernel's candidates and store the fastest",
     "gpuprobe tune -- ./app\n"
     "gpuprobe tune examples/tune/matmul.toml\n"
     "gpuprobe tune --replay cache.json --budget 35 --seed 1"});

}  // namespace
}  // namespace gpuprobe
