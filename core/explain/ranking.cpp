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

}  // namespace

std::string_view kind_of(const Finding& finding) {
  return std::string_view(finding.code).substr(0, finding.code.find('/'));
}

CauseRanking::Entry& CauseRanking::entry(std::string_view kind) {
  for (Entry& known : entries_) {
    if (known.cause.kind == kind) return known;
  }
  entries_.push_back({.cause = {.kind = std::string(kind)}});
  return entries_.back();
}

void CauseRanking::support(const Theory& theory, int weight, std::string_view evidence) {
  Entry& supported = entry(theory.kind);
  supported.total += weight;
  if (weight <= supported.best) return;
  supported.best = weight;
  supported.cause.message = shown(theory.message);
  supported.cause.fix = theory.fix;
  supported.cause.evidence = shown(evidence);
}

void CauseRanking::support(const Finding& finding, int weight, std::string_view evidence) {
  constexpr std::size_t kMostFindings = 5;
  std::vector<Finding>& findings = entry(kind_of(finding)).cause.findings;
  if (findings.size() == kMostFindings) return;
  findings.push_back(finding);
  if (findings.size() == 1)
    support({kind_of(finding), finding.message, finding.fix}, weight, evidence);
}

void CauseRanking::add_detail(std::string_view kind, std::string_view detail) {
  if (has(kind)) entry(kind).cause.message += cat(" (", detail, ')');
}

void CauseRanking::doubt(std::string_view kind) {
  if (has(kind) && entry(kind).best < kDecisive) entry(kind).total = 0;
}

bool CauseRanking::has(std::string_view kind) const {
  return std::ranges::any_of(entries_, [&](const Entry& e) { return e.cause.kind == kind; });
}

std::vector<std::string> CauseRanking::decided() const {
  std::vector<std::string> kinds;
  for (const Entry& known : entries_) {
    if (known.best >= kDecisive) kinds.push_back(known.cause.kind);
  }
  return kinds;
}

std::vector<Cause> CauseRanking::causes() && {
  std::ranges::stable_sort(entries_, std::greater{}, [](const Entry& known) {
    return known.best >= kDecisive ? kDecisive : std::min(known.total, kDecisive - 1);
  });
  std::vector<Cause> causes;
  for (Entry& known : entries_) causes.push_back(std::move(known.cause));
  return causes;
}

}  // namespace gpuprobe
