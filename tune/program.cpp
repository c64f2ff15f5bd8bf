#include "tune/program.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/try.hpp"
#include "io/json.hpp"
#include "run/launcher/guarded_run.hpp"

namespace gpuprobe {
namespace {

constexpr double kTimeoutFactor = 10;
constexpr double kLeastTimeoutSeconds = 10;

Result<std::vector<TrialNote>> read_notes(const std::string& path) {
  const std::string text = GPUPROBE_TRY(read_file(path, kGiB));
  std::vector<TrialNote> notes;
  // A crash can leave half a line at the end.
  for (std::string_view lines(text.data(), text.rfind('\n') + 1); !lines.empty();)
    notes.push_back(
        GPUPROBE_TRY(at("the program's notes", from_json<TrialNote>(take_line(lines)))));
  return notes;
}

}  // namespace

Result<TimedRun> TunedProgram::run(Child::Setup setup, const TrialOrders& orders) {
  Mailbox mailbox;
  const auto variables = GPUPROBE_TRY(inject_guard(mailbox, {.time_kernels = true}));
  const std::string notes_path = cat(mailbox.folder(), kTrialNotesFile);
  GPUPROBE_TRY(
      write_file(cat(mailbox.folder(), kTrialOrdersFile), to_json(orders, JsonStyle::kBrief)));
  GPUPROBE_TRY(write_file(notes_path, ""));
  const Child::Setup plain = setup;
  for (const auto& [name, value] : variables) setup.variables.push_back(cat(name, '=', value));
  setup.variables.push_back(cat(kTrialVariable, '=', mailbox.folder()));

  const auto start = std::chrono::steady_clock::now();
  const Ending ending = GPUPROBE_TRY(run_to_end(setup, timeout_seconds_.value_or(HUGE_VAL)));
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (ending.could_not_start) return invalid("the command did not start: ", ending.failure.value());
  const GuardedRun guarded = mailbox.finish(0);
  TimedRun run{ending.failure, GPUPROBE_TRY(read_notes(notes_path)), guarded.tally.times()};
  if (run.failure) return run;
  if (!guarded.summary.not_guarded.empty() && run.times.empty())
    return unavailable("the program's kernels cannot be timed: ", guarded.summary.not_guarded[0]);

  // Many programs never look at CUDA's errors, and would end well after a launch that failed.
  const bool is_first = !usual_errors_;
  if (is_first) usual_errors_.emplace();
  for (const Report& report : guarded.summary.findings) {
    if (report.finding.severity != Severity::kError) continue;
    if (is_first) usual_errors_->push_back(report.key());
    if (std::ranges::count(*usual_errors_, report.key()) == 0)
      run.failure = cat(report.finding.code, " in ", report.subject);
  }
  if (!run.failure) run.failure = GPUPROBE_TRY(run_check(check_, plain, ending.output));
  if (!run.failure && !timeout_seconds_)
    timeout_seconds_ = std::ceil(std::max(kLeastTimeoutSeconds, kTimeoutFactor * took.count()));
  return run;
}

}  // namespace gpuprobe
