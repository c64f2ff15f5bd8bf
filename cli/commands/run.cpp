#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/command.hpp"
#include "cli/run/keep.hpp"
#include "core/base/try.hpp"
#include "io/file.hpp"
#include "run/launcher/child.hpp"
#include "run/launcher/guarded_run.hpp"
#include "run/report/text.hpp"

namespace gpuprobe {
namespace {

// Standard output is the command's own.
void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::vector<std::string> not_emulated(const Profile& card) {
  std::vector<std::string> gaps{
      "the compute capability, name and speed, so code that chooses by them chooses for this GPU",
      "cuBLAS, cuDNN and NVIDIA's other libraries, whose launches are judged for this GPU",
      cat("failures: what ", card.name, " would refuse is reported, and still runs here")};
  if (!card.global_memory) gaps.push_back(cat("the memory of ", card.name, ", which is unknown"));
  return gaps;
}

// What a shell would have made of a first word that cannot be started.
std::string advice_on(const std::string& word) {
  const bool is_here = access(word.c_str(), F_OK) == 0;
  if (is_here && word.ends_with(".py")) return cat("; write python ", word);
  if (is_here) return word.find('/') == std::string::npos ? cat("; write ./", word) : "";
  if (word.find(' ') != std::string::npos) return "; leave out the quotes, or use sh -c";
  return word.find('=') != std::string::npos ? "; set variables before gpuprobe, or use env" : "";
}

class RunCommand : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--repair", settings_.repair,
                 "Raise the shared-memory opt-in and the stack limit where needed");
    options.text("--as", "GPU", as_,
                 "Show the program a smaller card's limits, and check against that card");
    options.text("--record", "FILE", record_, "Write each distinct launch, for check --launches");
    options.flag("--strict", strict_,
                 "Exit 1 when the command succeeds with findings of severity error");
    Options::Option& command = options.texts(
        "COMMAND", "COMMAND", command_, "The command and its arguments, after our options or --");
    command.required = command.ends_options = true;
  }

  Result<int> run(Session& session) override {
    if (as_) settings_.as = GPUPROBE_TRY(card(session));
    if (record_) GPUPROBE_TRY(check_writable(*record_));
    Result<GuardedRun> started = run_guarded(command_, settings_, [&](const Report& report) {
      if (!session.json) show(report_text(report));
    });
    if (!started) {
      return Error{started.error().kind, started.error().message + advice_on(command_[0])};
    }
    GuardedRun& run = *started;
    RunSummary& summary = run.summary;
    if (settings_.as && summary.processes > 0) summary.not_emulated = not_emulated(*settings_.as);

    const Result<> recorded = record_ ? record_launches(*record_, run) : Result<>{};
    if (const Result<> stored = store_launches(session, run.tally); !stored) {
      session.tell(cat("the launches were not stored: ", stored.error().message));
    }
    if (record_ && summary.unrecorded > 0) {
      session.tell(cat(counted(summary.unrecorded, "launch"),
                       " past the limit on distinct ones are not in ", *record_));
    }
    show(session.json ? to_json(summary) + '\n' : summary_text(summary));
    if (!session.json && run.wait_status != 0 && summary.processes > 0 && summary.launches == 0 &&
        summary.findings.empty())
      session.tell("it failed before any launch; gpuprobe doctor checks this machine's CUDA");
    GPUPROBE_TRY(recorded);

    repeat_signal_of(run.wait_status);
    const bool errors = std::ranges::any_of(summary.findings, [](const Report& report) {
      return report.finding.severity == Severity::kError;
    });
    const int status = exit_code_of(run.wait_status);
    return status == 0 && strict_ && errors ? kExitFindings : status;
  }

 private:
  Result<Profile> card(Session& session) const {
    std::vector<Profile> cards =
        GPUPROBE_TRY(resolve_profiles(session, {GPUPROBE_TRY(gpu_reference(*as_))}));
    const auto differs = [&](const Profile& other) { return other.name != cards[0].name; };
    if (std::ranges::any_of(cards, differs)) {
      return invalid("--as takes one GPU, and ", quoted(*as_), " names ", cards.size());
    }
    return std::move(cards[0]);
  }

  // Before a run that may take hours.
  static Result<> check_writable(const std::string& path) {
    if (Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)))
      return {};
    return system_error(path);
  }

  GuardSettings settings_;
  std::optional<std::string> as_;
  std::optional<std::string> record_;
  bool strict_ = false;
  std::vector<std::string> command_;
};

const bool kRunRegistered = register_command<RunCommand>(
    {"run", 50, "Run a program, and check every launch that it makes",
     "gpuprobe run -- python train.py\n"
     "gpuprobe run --repair -- ./app\n"
     "gpuprobe run --as \"rtx 3060\" --record launches.jsonl -- ./app"});

}  // namespace
}  // namespace gpuprobe
