#include "core/explain/ranking.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

// A line of the log, fit to print: short, without colours or other control codes, and in ASCII so
// that any log gives valid JSON.
std::string shown(std::string_view line) {
  constexpr std::size_t kLongest = 240;
  std::string text;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line.substr(i, 2) == "\x1b[") {
      i = std::min(line.find_first_not_of("0123456789;", i + 2), line.size());
    } else if (line[i] >= ' ' && line[i] <= '~') {
      text += line[i];
    } else if (!text.ends_with(' ')) {
      text += ' ';
    }
  }
  const std::string_view trimmed = trim(text);
  return cat(trimmed.substr(0, kLongest), trimmed.size() > kLongest ? "..." : "");
}

}  // namespace

std::string_view kind_of(const Finding& finding) {
  return std::string_view(finding.code).substr(0, finding.code.find('/'));
}

Ranking::Entry& Ranking::entry(std::string_view kind) {
  for (Entry& known : entries_) {
    if (known.cause.kind == kind) return known;
  }
  entries_.push_back({.cause = {.kind = std::string(kind)}});
  return entries_.back();
}

void Ranking::support(const Theory& theory, int weight, std::string_view evidence) {
  Entry& supported = entry(theory.kind);
  supported.total += weight;
  if (weight <= supported.best) return;
  supported.best = weight;
  supported.cause.message = shown(theory.message);
  supported.cause.fix = theory.fix;
  supported.cause.evidence = shown(evidence);
}

void Ranking::support(const Finding& finding, int weight, std::string_view evidence) {
  constexpr std::size_t kMostFindings = 5;
  std::vector<Finding>& findings = entry(kind_of(finding)).cause.findings;
  if (findings.size() == kMostFindings) return;
  findings.push_back(finding);
  if (findings.size() == 1)
    support({kind_of(finding), finding.message, finding.fix}, weight, evidence);
}

void Ranking::add_detail(std::string_view kind, std::string_view detail) {
  if (has(kind)) entry(kind).cause.message += cat(" (", detail, ')');
}

void Ranking::doubt(std::string_view kind) {
  if (has(kind) && entry(kind).best < kDecisive) entry(kind).total = 0;
}

bool Ranking::has(std::string_view kind) const {
  return std::ranges::any_of(entries_, [&](const Entry& e) { return e.cause.kind == kind; });
}

std::vector<std::string> Ranking::decided() const {
  std::vector<std::string> kinds;
  for (const Entry& known : entries_) {
    if (known.best >= kDecisive) kinds.push_back(known.cause.kind);
  }
  return kinds;
}

std::vector<Cause> Ranking::causes() && {
  std::ranges::stable_sort(entries_, std::greater{}, [](const Entry& known) {
    return known.best >= kDecisive ? kDecisive : std::min(known.total, kDecisive - 1);
  });
  std::vector<Cause> causes;
  for (Entry& known : entries_) causes.push_back(std::move(known.cause));
  return causes;
}

}  // namespace gpuprobe
