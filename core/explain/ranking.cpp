#include "core/explain/ranking.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

std::string shown(std::string_view line) {
  constexpr std::size_t kLongest = 240;
  line = trim(line);
  if (line.size() <= kLongest) return printable(line);
  // Cut between characters.
  std::size_t end = kLongest;
  while (end > 0 && (line[end] & 0xc0) == 0x80) --end;
  return printable(line.substr(0, end)) + "...";
}

void reword(Cause& cause, std::string_view message, std::string_view fix,
            std::string_view evidence) {
  cause.message = message;
  cause.fix = fix;
  cause.evidence = shown(evidence);
}

}  // namespace

RankedCause& CauseRanking::entry(FindingKind kind) {
  for (RankedCause& known : entries_) {
    if (known.kind == kind) return known;
  }
  entries_.push_back({kind, {.kind = std::string(Diagnosis{kind}.kind_text())}});
  return entries_.back();
}

void CauseRanking::support(const Diagnosis& diagnosis, int weight, std::string_view evidence) {
  RankedCause& supported = entry(diagnosis.kind);
  supported.total += weight;
  if (weight <= supported.best) return;
  supported.best = weight;
  supported.diagnosis = &diagnosis;
  reword(supported.cause, diagnosis.message, diagnosis.fix, evidence);
}

void CauseRanking::support(const Finding& finding, int weight, std::string_view evidence) {
  constexpr std::size_t kMostFindings = 5;
  const std::optional<FindingKind> kind = find_kind(finding.code);
  if (!kind) return;
  RankedCause& supported = entry(*kind);
  std::vector<Finding>& findings = supported.cause.findings;
  if (findings.size() == kMostFindings) return;
  findings.push_back(finding);
  if (findings.size() > 1) return;
  supported.total += weight;
  if (weight <= supported.best) return;
  supported.best = weight;
  reword(supported.cause, shown(finding.message), finding.fix, evidence);
}

void CauseRanking::add_detail(FindingKind kind, std::string_view detail) {
  if (has(kind)) entry(kind).cause.message += cat(" (", detail, ')');
}

void CauseRanking::doubt(FindingKind kind) {
  if (has(kind) && entry(kind).best < kDecisive) entry(kind).total = 0;
}

void CauseRanking::doubt(const Diagnosis& diagnosis) {
  if (has(diagnosis.kind) && entry(diagnosis.kind).diagnosis == &diagnosis) doubt(diagnosis.kind);
}

bool CauseRanking::has(FindingKind kind) const {
  return std::ranges::count(entries_, kind, &RankedCause::kind) > 0;
}

std::vector<FindingKind> CauseRanking::decided() const {
  std::vector<FindingKind> kinds;
  for (const RankedCause& known : entries_) {
    if (known.best >= kDecisive) kinds.push_back(known.kind);
  }
  return kinds;
}

std::vector<RankedCause> CauseRanking::causes() && {
  std::ranges::stable_sort(entries_, std::greater{}, [](const RankedCause& known) {
    return known.best >= kDecisive ? kDecisive : std::min(known.total, kDecisive - 1);
  });
  return std::move(entries_);
}

}  // namespace gpuprobe
