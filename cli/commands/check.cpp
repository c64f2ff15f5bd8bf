#include "core/rules/check.hpp"

#include "cli/check/accepted.hpp"
#include "cli/check/judge.hpp"
#include "cli/check/report.hpp"
#include "cli/command.hpp"
#include "cli/fleet.hpp"
#include "cli/launch_options.hpp"
#include "core/kernel/toolkit.hpp"

namespace gpuprobe {
namespace {

class CheckCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("FILE", "", path_,
                 "A program, library, object, archive, wheel, fatbin, cubin, PTX or folder");
    options.text("KERNEL", "", pattern_,
                 "A mangled name, demangled name or glob; the default is all");
    gpus_.declare(options);
    options.text("--driver", "VERSION", driver_,
                 "Judge as if the driver were this: 550.54, or its CUDA, 12.4");
    launch_.declare(options);
    options.text("--launches", "FILE", launches_,
                 "Launches, one on each line, as `run --record` writes them");
    kernel_.declare(options);
    options.text("--stored", "KERNEL", stored_,
                 "With no file: a kernel that `inspect --store` stored");
    options.flag("--strict", strict_, "Exit 1 on a verdict of unknown too");
    options.texts("--ignore", "CODE", ignored_,
                  "Leave out a finding's code, or a whole kind. Repeats");
    options.text("--baseline", "FILE", baseline_,
                 "Leave out the findings in this earlier --json or --sarif output");
    options.flag("--all", everything_, "List every kernel and finding, however many");
    options.flag("--sarif", sarif_, "Print SARIF, for code scanning");
  }

  Result<int> run(Session& session) override {
    GPUPROBE_TRY(refuse_conflicts(session));
    const Accepted accepted = GPUPROBE_TRY(read_accepted());
    const std::vector<Profile> gpus = GPUPROBE_TRY(profiles(session));
    GPUPROBE_TRY(warn_of_fleet(session, gpus));
    Questions questions;
    GPUPROBE_TRY(gather(session, questions));
    const std::string path = path_.value_or("");
    const std::unique_ptr<CheckReport> report = sarif_ ? sarif_report(session)
                                                : session.json
                                                    ? json_report(session, path)
                                                    : text_report(session, path, gpus, everything_);
    CheckSummary summary{.errors = questions.files().errors, .store = session.store()};
    bool clean = true;
    GPUPROBE_TRY(
        judge(session, questions, gpus, [&](const Question& question, std::span<Answer> answers) {
          for (Answer& answer : answers) {
            CheckResult& result = answer.result;
            const bool unknown = result.verdict == Verdict::kUnknown;
            ++(unknown                          ? summary.unknown
               : result.verdict == Verdict::kOk ? summary.ok
                                                : summary.fails);
            answer.accepted = accepted.remove_from(result);
            summary.accepted += std::ssize(answer.accepted);
            clean &=
                !has_error(result) && !(strict_ && unknown && !accepted.accepts_unknown(result));
          }
          report->add(question, answers);
        }));
    report->finish(summary);
    return status_after(session, summary.errors, clean ? kExitClean : kExitFindings);
  }

 private:
  Result<> refuse_conflicts(const Session& session) const {
    if (sarif_ && session.json) return invalid("give --json or --sarif, not both");
    if (int{path_.has_value()} + int{kernel_.given()} + int{stored_.has_value()} > 1) {
      return invalid("give only one of a file, --stored, and a description such as --registers");
    }
    if (launches_ && (launch_.given() || pattern_ || stored_)) {
      return invalid("--launches names its own kernels and launches; give no others with it");
    }
    if (!path_ && !stored_ && !launches_ && !kernel_.given() && !launch_.given()) {
      return invalid("nothing to check; give a file, a launch such as --block 256, or --launches");
    }
    return {};
  }

  Result<Accepted> read_accepted() const {
    Accepted accepted;
    for (const std::string& codes : ignored_) {
      for (const std::string_view code : split(codes, ','))
        GPUPROBE_TRY(at("--ignore", accepted.ignore(trim(code))));
    }
    if (baseline_) GPUPROBE_TRY(accepted.read_baseline(*baseline_));
    return accepted;
  }

  Result<std::vector<Profile>> profiles(Session& session) const {
    if (!driver_) return gpus_.profiles(session);
    const Count cuda = GPUPROBE_TRY(at("--driver", parse_driver(*driver_)));
    std::vector<Profile> gpus = GPUPROBE_TRY(gpus_.profiles(session));
    for (Profile& gpu : gpus) gpu.cuda_version = cuda;
    return gpus;
  }

  Result<> gather(Session& session, Questions& questions) const {
    const Launch launch = launch_.launch("");
    GPUPROBE_TRY(validate(launch));
    std::optional<LaunchSurvey> lines;
    if (launches_) lines = GPUPROBE_TRY(survey_launches(*launches_));
    if (lines && lines->names.empty()) session.tell(cat(*launches_, " holds no launches"));
    const bool pointers = lines ? lines->pointers : !launch.pointers.empty();
    if (path_) {
      GPUPROBE_TRY(questions.load(*path_, {.pointers = pointers}));
    } else if (kernel_.given() || (!launches_ && !stored_)) {
      GPUPROBE_TRY(questions.describe(kernel_.kernel()));
    }
    if (lines) return questions.ask_lines(*std::move(lines));
    return questions.ask(stored_ ? stored_ : pattern_, launch);
  }

  std::optional<std::string> path_, pattern_, stored_, launches_, driver_, baseline_;
  std::vector<std::string> ignored_;
  GpuOption gpus_;
  LaunchOptions launch_;
  KernelOptions kernel_;
  bool strict_ = false;
  bool everything_ = false;
  bool sarif_ = false;
};

const bool kCheckRegistered = register_command<CheckCommand>(
    {"check", 21, "Say whether a binary or a launch will run on some GPUs, and why not",
     "gpuprobe check ./app --gpu sm_75+ --driver 550\n"
     "gpuprobe check ./app reduce --grid 528 --block 256 --shared 96K --gpu \"1080 ti\"\n"
     "gpuprobe check --registers 78 --block 1024 --gpu sm_90\n"
     "gpuprobe check ./app --launches run.jsonl --gpu all\n"
     "gpuprobe check build/ --gpu sm_80+ --baseline known.json --sarif"});

}  // namespace
}  // namespace gpuprobe
