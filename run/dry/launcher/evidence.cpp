#include "run/dry/launcher/evidence.hpp"

#include <algorithm>
#include <functional>

#include "core/base/text.hpp"
#include "core/base/try.hpp"
#include "core/rules/codes.hpp"
#include "core/rules/memory_account.hpp"
#include "run/dry/launcher/own_refusal.hpp"

namespace gpuprobe {
namespace {

// No value that the program computes can change these.
bool follows_from_code_alone(const Finding& finding) {
  using enum FindingCode;
  const auto has = [&](auto code_or_kind) { return is(finding, code_or_kind); };
  return std::ranges::any_of(std::array{FindingKind::kNoKernelImage, FindingKind::kDriverTooOld,
                                        FindingKind::kParameterSize},
                             has) ||
         std::ranges::any_of(
             std::array{kStaticSharedTooLarge, kRegistersPerThread, kStackTooLarge,
                        kStackReserveTooLarge, kClusterUnsupported, kCooperativeUnsupported,
                        kCooperativeDeviceRuntime, kNullCall},
             has);
}

// A program may scale its work until it takes long enough.
bool follows_from_size_of_work(const Finding& finding) {
  return is(finding, FindingKind::kGrid) || is(finding, FindingKind::kGlobalMemory) ||
         is(finding, FindingKind::kCooperative);
}

std::string_view last_line(std::string_view output) {
  output = trim(output);
  return output.substr(output.rfind('\n') + 1);
}

Error static_runtime_error(const std::string& library) {
  return invalid(library,
                 " has the CUDA runtime linked statically, so it cannot be run dry. Build it with "
                 "a shared one: give nvcc `-cudart shared`, give CMake "
                 "`-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared`, or run "
                 "`NVCC_APPEND_FLAGS='-cudart shared' make -B`");
}

}  // namespace

std::optional<std::string> Evidence::Falsehoods::excuse_for(const Finding& finding) const {
  if (failed_call) return "a call that is not modelled";
  if (follows_from_code_alone(finding)) return std::nullopt;
  if (data) return "device data that the program had read";
  if (time && follows_from_size_of_work(finding)) return "a time that the program had read";
  return std::nullopt;
}

void Evidence::add(const Report& report) { told_before_.emplace(report.key(), told_); }

void Evidence::add(const DryNote& note) {
  using enum DryNoteKind;
  told_.data |= note.kind == kReadData;
  told_.time |= note.kind == kReadTime;
  told_.failed_call |= note.kind == kNotModelled;
  asked_about_card_ |= note.kind == kAskedAboutCard;
  if (note.kind == kDoubt || note.kind == kNotModelled) add_once(doubts_, note.text);
  if (note.kind == kUnchecked || note.kind == kReadData || note.kind == kReadTime)
    add_once(unchecked_, note.text);
  if (note.kind == kSetback) setback_ = {note.text, told_};
  if (note.kind == kRecovered && setback_ && setback_->key == note.text) setback_.reset();
  if (note.kind == kStaticRuntime) {
    static_runtime_ = note.text;
    told_.failed_call = true;
  }
}

Result<> Evidence::conclude(CardRun& card, std::optional<std::chrono::seconds> timeout) const {
  constexpr Count kCouldNotStart = 127;
  const RunSummary& summary = card.run->summary;
  const Count status = summary.exit_status.value_or(0);
  if (static_runtime_ && summary.launches == 0) return static_runtime_error(*static_runtime_);
  if (summary.processes == 0 && status == kCouldNotStart) {
    return invalid("the command could not start: ", printable(last_line(card.output)));
  }
  card.findings = summary.findings;
  card.doubts = doubts_;
  card.unchecked = unchecked_;
  card.asked_about_card = asked_about_card_;
  card.peak_memory = peak_memory_on(card.gpu, *card.run);

  std::map<std::string, Falsehoods> told_before = told_before_;
  const bool failed = status != 0 && !timeout;
  // A program that never reached the stand-ins complains about this machine, and not about the
  // card.
  if (failed && summary.processes > 0 && std::ranges::none_of(card.findings, &Report::is_error)) {
    const auto refused =
        std::ranges::find(card.findings, setback_ ? setback_->key : "", &Report::key);
    if (setback_ && refused != card.findings.end()) {
      refused->finding.severity = Severity::kError;
      told_before[setback_->key] = setback_->before;
    } else if (std::optional<Report> own = own_refusal(card.output, card.gpu)) {
      // A compiled kernel's shared memory is fixed, whatever the program has read.
      told_before[own->key()] =
          own->subject == kOwnCheck ? told_ : Falsehoods{.failed_call = told_.failed_call};
      card.findings.push_back(*std::move(own));
    } else {
      card.doubts.push_back(cat(
          "the program ended with status ", status,
          told_.data ? " after it had read device data" : ", which no limit of the card explains"));
    }
  }
  for (Report& report : card.findings) {
    const std::optional<std::string> excuse = told_before[report.key()].excuse_for(report.finding);
    if (!report.is_error() || !excuse) continue;
    report.finding.severity = Severity::kWarning;
    card.doubts.push_back(
        cat(report.finding.code, " in ", report.subject, " could be due to ", *excuse));
  }
  std::stable_partition(card.findings.begin(), card.findings.end(), std::mem_fn(&Report::is_error));

  if (timeout)
    card.doubts.push_back(
        cat("the program was stopped at the timeout of ", counted(timeout->count(), "second")));
  if (static_runtime_)
    card.doubts.push_back(
        cat(*static_runtime_, " has the CUDA runtime linked statically, and could not start it"));
  if (summary.processes == 0) {
    card.doubts.emplace_back(
        "the command did not start CUDA, or did so without LD_AUDIT, as in a container or under "
        "sudo");
  } else {
    card.doubts.insert(card.doubts.end(), summary.not_guarded.begin(), summary.not_guarded.end());
  }
  if (summary.processes > 0 && summary.launches == 0 && status == 0) {
    card.unchecked.emplace_back("the program launched no kernel of its own");
  }
  if (summary.processes > 1)
    card.unchecked.emplace_back("each process was judged as if it had the card's memory to itself");
  card.verdict = std::ranges::any_of(card.findings, &Report::is_error) ? Verdict::kFails
                 : card.doubts.empty()                                 ? Verdict::kOk
                                                                       : Verdict::kUnknown;
  return {};
}

Bytes peak_memory_on(const Profile& gpu, const GuardedRun& run) {
  const GpuMemory account(gpu);
  Bytes most = 0;
  for (const ProgramMemory& peak : run.tally.peaks()) {
    most = std::max({most, account.needed(peak).low, run.summary.peak_allocated});
  }
  return most;
}

}  // namespace gpuprobe
