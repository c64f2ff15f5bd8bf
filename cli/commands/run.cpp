#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/command.hpp"
#include "cli/run/dry_command.hpp"
#include "cli/run/keep.hpp"
#include "cli/run/store_runs.hpp"
#include "core/base/try.hpp"
#include "core/rules/memory_account.hpp"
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

// A caching allocator's blocks are left out, since it would give them back on a full card.
bool memory_may_not_fit(const Profile& card, const Tally& tally) {
  const GpuMemory memory(card);
  return memory.available() && std::ranges::any_of(tally.peaks(), [&](ProgramMemory peak) {
           peak.reclaimable = 0;
           return memory.fits(peak) != Verdict::kOk;
         });
}

class RunCommand : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--dry", dry_,
                 "Use no GPU: run the command as each card of --as, and execute no kernel");
    options.texts(
        "--as", "GPU", as_,
        "With --dry, a card to run as, named as for --gpu; it repeats. Without, a smaller "
        "card whose limits the program is shown");
    options.flag("--repair", settings_.repair,
                 "Raise the shared-memory opt-in and the stack limit where needed");
    options.text("--record", "FILE", request_.record,
                 "Write each distinct launch, for check --launches");
    options.flag("--strict", request_.strict,
                 "Exit 1 when the command succeeds with errors, or may not fit in the memory of "
                 "--as. With --dry, when a verdict is unknown");
    dry_command_.declare(options);
    Options::Option& command =
        options.texts("COMMAND", "COMMAND", request_.command,
                      "The command and its arguments, after our options or --");
    command.required = command.ends_options = true;
  }

  Result<int> run(Session& session) override {
    if (!as_.empty())
      request_.gpus = GPUPROBE_TRY(resolve_profiles(session, GPUPROBE_TRY(gpu_references(as_))));
    if (request_.record) GPUPROBE_TRY(check_writable(*request_.record));
    if (dry_ && settings_.repair)
      return invalid("--repair needs a GPU, so it cannot go with --dry");
    if (const auto option = dry_command_.given_option(); option && !dry_) {
      return invalid(*option, " goes with --dry");
    }
    return dry_ ? dry_command_.run(session, request_) : run_on_gpu(session);
  }

 private:
  Result<int> run_on_gpu(Session& session) {
    const std::vector<Profile>& cards = request_.gpus;
    const auto differs = [&](const Profile& other) { return other.name != cards[0].name; };
    if (std::ranges::any_of(cards, differs)) {
      return invalid("--as takes one GPU, and names ", cards.size(), "; add --dry to run as each");
    }
    if (!cards.empty()) settings_.as = cards[0];
    settings_.records = request_.record.has_value();
    const auto on_report = [&](const Report& report) {
      if (!session.json) show(report_text(report));
    };
    GuardedRun run = GPUPROBE_TRY(run_guarded(request_.command, settings_, on_report));
    RunSummary& summary = run.summary;
    if (settings_.as && summary.processes > 0) summary.not_emulated = not_emulated(*settings_.as);

    // A run that was not guarded leaves the file as it is.
    const bool records = request_.record && summary.processes > 0;
    const Result<> recorded =
        records ? write_file(*request_.record, launch_lines(run)) : Result<>{};
    const bool in_doubt = settings_.as && memory_may_not_fit(*settings_.as, run.tally);
    std::vector<std::string> doubts;
    if (in_doubt) doubts.emplace_back("the program may not fit in the card's memory");
    if (const Result<> stored = store_run(session, request_.command, run, settings_, doubts);
        !stored) {
      session.tell(cat("the launches were not stored: ", stored.error().message));
    }
    if (request_.record && summary.unrecorded > 0) {
      session.tell(cat(counted(summary.unrecorded, "launch"),
                       " past the limit on distinct ones are not in ", *request_.record));
    }
    show(session.json ? to_json(summary) + '\n' : summary_text(summary));
    if (!session.json && run.wait_status != 0 && summary.processes > 0 && summary.launches == 0 &&
        summary.findings.empty() && summary.undecided.empty())
      session.tell("it failed before any launch; gpuprobe doctor checks this machine's CUDA");
    GPUPROBE_TRY(recorded);

    repeat_signal_of(run.wait_status);
    const bool errors = std::ranges::any_of(summary.findings, &Report::is_error);
    const int status = exit_code_of(run.wait_status);
    return status == 0 && request_.strict && (errors || in_doubt) ? kExitFindings : status;
  }

  // Before a run that may take hours.
  static Result<> check_writable(const std::string& path) {
    if (Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)))
      return {};
    return system_error(path);
  }

  GuardSettings settings_;
  bool dry_ = false;
  std::vector<std::string> as_;
  RunRequest request_;
  DryCommand dry_command_;
};

const bool kRunRegistered = register_command<RunCommand>(
    {"run", 50, "Run a program and check its launches, on this GPU or dry as any card",
     "gpuprobe run --dry --as common -- python train.py\n"
     "gpuprobe run -- python train.py\n"
     "gpuprobe run --repair -- ./app\n"
     "gpuprobe run --as \"rtx 3060\" --record launches.jsonl -- ./app"});

}  // namespace
}  // namespace gpuprobe
