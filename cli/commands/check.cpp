#include "core/rules/check.hpp"

#include <set>

#include "cli/check/batches.hpp"
#include "cli/check/packages.hpp"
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
    options.text(
        "FILE", "", path_,
        "A program, library, object, fatbin, cubin, PTX, archive, package, environment or folder");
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
    options.text("--build", "BUILD", build_,
                 "Take stored kernels from this program's current build, or from PROGRAM@ID");
    options.flag("--strict", strict_, "Exit 1 on a verdict of unknown too");
    options.texts("--ignore", "CODE", ignored_,
                  "Leave out a finding's code, or a whole kind. Repeats");
    options.text("--baseline", "FILE", baseline_,
                 "Leave out the findings in this earlier --json or --sarif output");
    options.flag("--kernels", by_kernel_,
                 "Answer for an environment by kernel, and not by package");
    options.flag("--all", everything_, "List every kernel and finding, however many");
    options.flag("--sarif", sarif_, "Print SARIF, for code scanning");
  }

  Result<int> run(Session& session) override {
    GPUPROBE_TRY(refuse_conflicts(session));
    const Accepted accepted = GPUPROBE_TRY(Accepted::read(ignored_, baseline_));
    const std::vector<Profile> gpus = GPUPROBE_TRY(profiles(session));
    GPUPROBE_TRY(warn_of_fleet(session, gpus));
    const std::string path = path_.value_or("");
    std::optional<Installed> installed;
    if (path_ && !by_kernel_ && !pattern_ && !launches_ && !launch_.given())
      installed = GPUPROBE_TRY(load_installed(path));
    CheckInput input;
    if (!installed) GPUPROBE_TRY(gather(input));
    const std::unique_ptr<CheckReport> report = sarif_         ? sarif_report(session, path)
                                                : session.json ? json_report(session, path)
                                                : installed
                                                    ? package_report(session, gpus, everything_)
                                                    : text_report(session, path, gpus, everything_);
    CheckSummary summary{.errors = input.files().errors, .path = path, .store = session.store()};
    bool clean = true;
    std::set<std::string> builds;
    const auto take = [&](const CheckItem& item, std::span<GpuResult> results) {
      for (GpuResult& one : results) {
        summary.count(one.result.verdict);
        if (one.result.build) builds.insert(*one.result.build);
        one.accept(accepted, item, path);
        summary.accepted += std::ssize(one.accepted);
        clean &= !has_error(one.result);
        if (strict_ && one.result.verdict == Verdict::kUnknown)
          clean &=
              accepted.contains(locate(unknown_as_finding({}), item, one.result, one.origin, path));
      }
      report->add(item, results);
    };
    if (installed) {
      summary.errors = installed->errors;
      summary.unchecked = installed->unchecked;
      summary.packages = check_packages(*installed, gpus, take);
    } else {
      GPUPROBE_TRY(check_in_batches(session, input, gpus, take, build_));
    }
    report->finish(summary);
    for (const std::string& build : builds) {
      if (!session.json && !sarif_)
        session.print(cat("judged as stored in ", printable(build), '\n'));
    }
    return status_after(session, summary.errors, clean ? kExitClean : kExitFindings);
  }

 private:
  Result<> refuse_conflicts(const Session& session) const {
    if (sarif_ && session.json) return invalid("give --json or --sarif, not both");
    if (int{path_.has_value()} + int{kernel_.given()} + int{stored_.has_value()} > 1) {
      return invalid("give only one of a file, --stored, and a description such as --registers");
    }
    if (build_ && (path_ || kernel_.given() || (!stored_ && !launches_))) {
      return invalid("--build is for stored kernels; give --stored or --launches, and no file");
    }
    if (launches_ && (launch_.given() || pattern_ || stored_)) {
      return invalid("--launches names its own kernels and launches; give no others with it");
    }
    if (!path_ && !stored_ && !launches_ && !kernel_.given() && !launch_.given()) {
      return invalid("nothing to check; give a file, a launch such as --block 256, or --launches");
    }
    return {};
  }

  Result<std::vector<Profile>> profiles(Session& session) const {
    if (!driver_) return gpus_.profiles(session);
    std::vector<Profile> gpus = GPUPROBE_TRY(gpus_.profiles(session));
    for (Profile& gpu : gpus) GPUPROBE_TRY(at("--driver", set_driver(gpu, *driver_)));
    return gpus;
  }

  Result<> gather(CheckInput& input) const {
    const Launch launch = launch_.launch("");
    GPUPROBE_TRY(validate(launch));
    std::optional<LaunchSurvey> lines;
    if (launches_) lines = GPUPROBE_TRY(survey_launches(*launches_));
    if (lines && lines->names.empty()) return invalid(launches_.value(), " holds no launches");
    const bool pointers = lines ? lines->pointers : !launch.pointers.empty();
    if (path_) {
      GPUPROBE_TRY(input.load(*path_, {.pointers = pointers}));
    } else if (kernel_.given() || (!launches_ && !stored_)) {
      GPUPROBE_TRY(input.describe(kernel_.as_given()));
    }
    if (lines) return input.ask_lines(*std::move(lines));
    return input.ask(stored_ ? stored_ : pattern_, launch);
  }

  std::optional<std::string> path_, pattern_, stored_, build_, launches_, driver_, baseline_;
  std::vector<std::string> ignored_;
  GpuOption gpus_;
  LaunchOptions launch_;
  KernelOptions kernel_;
  bool strict_ = false;
  bool by_kernel_ = false;
  bool everything_ = false;
  bool sarif_ = false;
};

const bool kCheckRegistered = register_command<CheckCommand>(
    {"check", 21, "Say whether a binary or a launch will run on some GPUs, and why not",
     "gpuprobe check ./app --gpu sm_75+ --driver 550\n"
     "gpuprobe check ./app reduce --grid 528 --block 256 --shared 96K --gpu \"1080 ti\"\n"
     "gpuprobe check .venv --gpu \"rtx 5090\"\n"
     "gpuprobe check --registers 78 --block 1024 --gpu sm_90\n"
     "gpuprobe check ./app --launches run.jsonl --gpu all\n"
     "gpuprobe check build/ --gpu sm_80+ --baseline known.json --sarif"});

}  // namespace
}  // namespace gpuprobe
