#include "cli/run/dry_command.hpp"

#include <algorithm>
#include <cstdio>
#include <set>

#include "cli/command.hpp"
#include "cli/run/dry_report.hpp"
#include "cli/run/keep.hpp"
#include "cli/run/store_runs.hpp"
#include "core/base/try.hpp"
#include "core/kernel/toolkit.hpp"
#include "io/file.hpp"
#include "io/threads.hpp"

namespace gpuprobe {
namespace {

constexpr const char* kStandardOutput = "-";
// A year, which keeps a deadline within the clock's range.
constexpr Count kLongestTimeout = 365 * 24 * 3600;

// Takes out what was accepted, and returns whether anything is left that should fail a build.
bool remove_accepted(CardRun& card, const Accepted& accepted, bool strict) {
  std::erase_if(card.findings,
                [&](const Report& report) { return accepted.contains(locate(report, "")); });
  if (card.verdict == Verdict::kUnknown) {
    return strict && !accepted.contains(locate_unknown(unknown_as_finding(card.doubts), card, ""));
  }
  return std::ranges::any_of(card.findings, &Report::is_error);
}

Result<> record_cards(const std::string& path, std::span<const CardRun> cards) {
  std::string lines;
  std::set<const GuardedRun*> written;
  for (const CardRun& card : cards) {
    if (written.insert(card.run.get()).second) lines += launch_lines(*card.run);
  }
  return write_file(path, lines);
}

}  // namespace

void DryCommand::declare(Options& options) {
  options.count("--timeout", timeout_,
                "With --dry: stop each card's run after this many seconds (600)");
  options.count("--jobs", jobs_,
                "With --dry: run this many cards side by side (one for each core, up to 8)");
  options.text("--driver", "VERSION", driver_,
               "With --dry: answer as this driver: 550.54, or its CUDA, 12.4");
  options
      .text("--sarif", "FILE", sarif_,
            "With --dry: write SARIF, to standard output if no file is named")
      .implied = kStandardOutput;
  options.text("--baseline", "FILE", baseline_,
               "With --dry: leave out the findings in this earlier --json or --sarif output");
  options.texts("--ignore", "CODE", ignored_,
                "With --dry: leave out findings with this code or kind. Repeats");
}

std::optional<std::string> DryCommand::given_option() const {
  for (const auto& [name, given] : {std::pair{"--timeout", timeout_.has_value()},
                                    {"--jobs", jobs_.has_value()},
                                    {"--driver", driver_.has_value()},
                                    {"--sarif", sarif_.has_value()},
                                    {"--baseline", baseline_.has_value()},
                                    {"--ignore", !ignored_.empty()}}) {
    if (given) return name;
  }
  return std::nullopt;
}

Result<int> DryCommand::run(Session& session, const RunRequest& request) const {
  if (request.gpus.empty())
    return invalid("--dry needs a card: add --as common, or --as \"rtx 3060\"");
  if (timeout_ == 0 || jobs_ == 0)
    return invalid(timeout_ == 0 ? "--timeout" : "--jobs", " is at least 1");
  const Accepted accepted = GPUPROBE_TRY(Accepted::read(ignored_, baseline_));
  DryRunOptions options{.command = request.command,
                        .gpus = request.gpus,
                        .jobs = jobs_.value_or(usable_threads()),
                        .keeps_standard_output = sarif_ != kStandardOutput};
  if (timeout_) options.timeout = std::chrono::seconds(std::min(*timeout_, kLongestTimeout));
  if (driver_) {
    const auto cuda_version = GPUPROBE_TRY(at("--driver", parse_driver(*driver_)));
    for (Profile& gpu : options.gpus) gpu.cuda_version = cuda_version;
  }

  std::vector<CardRun> cards = GPUPROBE_TRY(dry_run(options, [&](const CardRun& card, Count ended) {
    if (options.gpus.size() > 1)
      session.tell(cat('[', ended, '/', options.gpus.size(), "] ", card.gpu.name, ": ",
                       name_of(card.verdict)));
  }));
  // What a baseline accepts is still true of the program, so it is stored.
  const std::vector<CardRun> as_found = cards;
  bool failed = false;
  for (CardRun& card : cards) failed |= remove_accepted(card, accepted, request.strict);

  // The report comes first, so that a file that cannot be written does not lose it.
  std::fputs((session.json ? dry_json(cards) + '\n' : dry_text(cards)).c_str(), stderr);
  if (const Result<> stored = store_dry_runs(session, request.command, as_found); !stored)
    session.tell(cat("the launches were not stored: ", stored.error().message));
  if (request.record) GPUPROBE_TRY(record_cards(*request.record, cards));
  if (sarif_ == kStandardOutput) {
    session.print(dry_sarif(cards, request.command[0]));
  } else if (sarif_) {
    GPUPROBE_TRY(write_file(*sarif_, dry_sarif(cards, request.command[0])));
  }
  return failed ? kExitFindings : kExitClean;
}

}  // namespace gpuprobe
