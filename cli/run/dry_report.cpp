#include "cli/run/dry_report.hpp"

#include <algorithm>

#include "cli/findings/sarif.hpp"
#include "cli/render/table.hpp"
#include "io/json.hpp"
#include "run/report/text.hpp"

namespace gpuprobe {

// A Finding, with where the dry run met it.
struct DryFinding : Finding {
  // The kernel, or the call if it is about no kernel.
  std::string kernel;
  std::string library;
  std::optional<Launch> launch;
  std::string workaround;
  std::string place;
  Count count = 0;
};
GPUPROBE_FIELDS(DryFinding, code, severity, message, requested, limit, fix, unit, why, kernel,
                library, launch, workaround, place, count)

struct DryResult {
  std::string gpu;
  Verdict verdict = Verdict::kUnknown;
  std::vector<DryFinding> findings;
  std::vector<std::string> unchecked;
  Count launches = 0;
  Bytes peak_memory = 0;
  std::optional<Count> exit_status;
};
GPUPROBE_FIELDS(DryResult, gpu, verdict, findings, unchecked, launches, peak_memory, exit_status)

struct DryResults {
  std::vector<DryResult> results;
};
GPUPROBE_FIELDS(DryResults, results)

namespace {

// Texts in the order that they first came, each with the cards that it came for.
class ByCards {
 public:
  explicit ByCards(std::size_t cards) : cards_(cards) {}

  // Returns the text's place in the order.
  std::size_t add(std::string text, const std::string& gpu) {
    const auto [at, is_new] = places_.emplace(std::move(text), entries_.size());
    if (is_new) entries_.push_back({&at->first});
    entries_[at->second].gpus.push_back(gpu);
    return at->second;
  }

  std::size_t size() const { return entries_.size(); }
  const std::string& text(std::size_t place) const { return *entries_[place].text; }
  // Empty if there is only one card.
  std::string gpus(std::size_t place) const {
    const std::vector<std::string>& gpus = entries_[place].gpus;
    return cards_ == 1 ? "" : gpus.size() == cards_ ? "every card" : join(gpus, ", ");
  }

 private:
  struct Entry {
    const std::string* text;
    std::vector<std::string> gpus;
  };

  std::size_t cards_;
  std::map<std::string, std::size_t> places_;
  std::vector<Entry> entries_;
};

std::string reason_of(const CardRun& card) {
  constexpr std::size_t kLongest = 72;
  std::string reason;
  if (card.verdict == Verdict::kUnknown) reason = card.doubts.at(0);
  if (card.verdict == Verdict::kFails) {
    const auto error = std::ranges::find(card.findings, Severity::kError, [](const Report& report) {
      return report.finding.severity;
    });
    reason = error != card.findings.end() ? cat(error->finding.code, " in ", error->subject)
                                          : "accepted";
  }
  return printable(reason.size() > kLongest ? reason.substr(0, kLongest - 3) + "..." : reason);
}

std::string verdict_table(std::span<const CardRun> cards) {
  Table table({"GPU", "VERDICT", "LAUNCHES", "PEAK MEMORY", "WHY"});
  for (const CardRun& card : cards) {
    table.add({card.gpu.name, name_of(card.verdict), cat(card.run->summary.launches),
               size_text(card.peak_memory), reason_of(card)});
  }
  return table.text();
}

std::string findings_text(std::span<const CardRun> cards) {
  ByCards equal(cards.size());
  std::vector<Report> reports;
  for (const Severity severity : {Severity::kError, Severity::kWarning}) {
    for (const CardRun& card : cards) {
      for (Report report : card.findings) {
        report.gpu.clear();
        if (report.finding.severity != severity) continue;
        if (equal.add(report_text(report), card.gpu.name) == reports.size())
          reports.push_back(std::move(report));
      }
    }
  }
  std::string text;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    reports[i].gpu = equal.gpus(i);
    text += report_text(reports[i]);
  }
  return text;
}

std::string lines_text(std::span<const CardRun> cards, std::string_view label,
                       std::vector<std::string> CardRun::*lines) {
  ByCards equal(cards.size());
  for (const CardRun& card : cards) {
    for (const std::string& line : card.*lines) equal.add(line, card.gpu.name);
  }
  std::string text;
  for (std::size_t i = 0; i < equal.size(); ++i) {
    text += cat(label, ": ", printable(equal.text(i)),
                cards.size() > 1 ? cat(" (", equal.gpus(i), ')') : "", '\n');
  }
  return text;
}

// With several cards the program's output is not shown, so the end of a failure's is.
std::string last_words(std::span<const CardRun> cards) {
  constexpr std::size_t kLines = 3;
  ByCards equal(cards.size());
  for (const CardRun& card : cards) {
    if (cards.size() == 1 || card.verdict != Verdict::kUnknown || card.run->wait_status == 0)
      continue;
    const std::vector<std::string_view> lines = split(trim(card.output), '\n');
    std::string end;
    for (const std::string_view line : std::span(lines).last(std::min(kLines, lines.size()))) {
      if (!line.empty()) end += cat("  | ", printable(line.substr(0, 300)), '\n');
    }
    if (!end.empty()) equal.add(std::move(end), card.gpu.name);
  }
  std::string text;
  for (std::size_t i = 0; i < equal.size(); ++i)
    text += cat("the program's last lines (", equal.gpus(i), "):\n", equal.text(i));
  return text;
}

}  // namespace

std::string dry_text(std::span<const CardRun> cards) {
  return cat(verdict_table(cards), '\n', findings_text(cards),
             lines_text(cards, "unknown", &CardRun::doubts), last_words(cards),
             lines_text(cards, "unchecked", &CardRun::unchecked));
}

std::string dry_json(std::span<const CardRun> cards) {
  DryResults all;
  for (const CardRun& card : cards) {
    DryResult& result =
        all.results.emplace_back(DryResult{.gpu = card.gpu.name,
                                           .verdict = card.verdict,
                                           .unchecked = card.doubts,
                                           .launches = card.run->summary.launches,
                                           .peak_memory = card.peak_memory,
                                           .exit_status = card.run->summary.exit_status});
    result.unchecked.insert(result.unchecked.end(), card.unchecked.begin(), card.unchecked.end());
    for (const Report& report : card.findings) {
      result.findings.push_back({report.finding, report.subject, report.library, report.launch,
                                 report.workaround, report.place, report.count});
    }
  }
  return to_json(all);
}

std::string dry_sarif(std::span<const CardRun> cards, std::string_view program) {
  SarifLog log;
  for (const CardRun& card : cards) {
    for (const Report& report : card.findings) log.add(locate(report, program));
    if (card.verdict == Verdict::kUnknown)
      log.add(locate_unknown(unknown_as_finding(card.doubts), card, program));
  }
  return log.text({});
}

LocatedFinding locate(const Report& report, std::string_view program) {
  const std::string_view place = report.place;
  const std::size_t colon = place.rfind(':');
  const Result<Count> line = parse_count(place.substr(colon + 1));
  const bool has_line = colon != place.npos && line;
  return {report.finding, report.subject, report.gpu, has_line ? place.substr(0, colon) : program,
          has_line ? *line : 0};
}

LocatedFinding locate_unknown(const Finding& unknown, const CardRun& card,
                              std::string_view program) {
  return {.finding = unknown, .gpu = card.gpu.name, .file = program};
}

}  // namespace gpuprobe
