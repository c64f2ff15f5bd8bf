#include "run/report/text.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/rules/report.hpp"

namespace gpuprobe {
namespace {

std::string totals(const RunSummary& summary) {
  const auto of = [&](Severity severity) {
    const Count count = std::ranges::count(summary.findings, severity,
                                           [](const Report& r) { return r.finding.severity; });
    return count == 0 ? "" : cat(", ", counted(count, name_of(severity)));
  };
  return cat(counted(summary.launches, "launch"), " checked",
             summary.processes > 1 ? cat(" in ", counted(summary.processes, "process")) : "",
             summary.unjudged > 0 ? cat(" (", summary.unjudged, " only in part)") : "",
             summary.findings.empty() && summary.undecided.empty() ? ", no findings" : "",
             of(Severity::kError), of(Severity::kWarning), of(Severity::kNote),
             summary.undecided.empty() ? "" : "; unknown for the other card");
}

}  // namespace

std::string report_text(const Report& report) {
  std::string text = finding_text(
      report.finding, cat(report.subject, report.library.empty() ? "" : " in ", report.library,
                          report.gpu.empty() ? "" : " on ", report.gpu));
  const auto row = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) text += cat(label, printable(value), '\n');
  };
  row("  as a user: ", report.workaround);
  if (report.launch) row("     launch: ", launch_text(*report.launch));
  row("       from: ", report.place);
  return text + '\n';
}

std::string summary_text(const RunSummary& summary) {
  std::string text;
  for (const Report& report : summary.findings) {
    text += cat("gpuprobe: ", report.count, " x ", report.finding.code, " in ",
                printable(report.subject), '\n');
  }
  for (const std::string& what : summary.not_emulated) {
    text += cat("gpuprobe: not emulated: ", what, '\n');
  }
  for (const std::string& why : summary.undecided) {
    text += cat("gpuprobe: unknown: ", printable(why), '\n');
  }
  if (summary.processes > 0) text += cat("gpuprobe: ", totals(summary), '\n');
  for (const std::string& why : summary.not_guarded) {
    text += cat("gpuprobe: ", summary.processes > 0 ? "partly " : "", "not guarded: ", why, '\n');
  }
  return text;
}

}  // namespace gpuprobe
