#include "cli/check/accepted.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "core/kernel/demangle.hpp"
#include "core/rules/codes.hpp"
#include "io/file.hpp"
#include "io/json_walk.hpp"

namespace gpuprobe {
namespace {

std::string_view kind_of(std::string_view code) { return code.substr(0, code.find('/')); }

// Demangled, since the mangled name of a file's private kernel changes between builds.
// The parts of a key are hashes, as names run to kilobytes and each GPU has a key of its own.
std::string kernel_key(const std::string& kernel) { return hash_of(demangle(kernel)); }

std::string key(std::string_view kernel, std::string_view gpu, std::string_view finding) {
  return cat(kernel, gpu, finding);
}

std::string finding_key(std::string_view code, std::string_view requested = {}) {
  return hash_of(cat(code, '\n', requested));
}

// Collects the keys of either format. Fields may come in any order, so each object is taken at its
// end.
class BaselineReader {
 public:
  explicit BaselineReader(std::unordered_set<std::string>& keys) : keys_(keys) {}

  void visit(std::string_view path, std::optional<std::string_view> value) {
    if (path.starts_with("/runs/")) path.remove_prefix(5);
    recognised |= path.starts_with("/results/") || path == "/tool";
    if (!path.starts_with("/results")) return;
    path.remove_prefix(8);
    if (!value) return end_object(path);
    if (path == "/kernel" || path == "/properties/kernel") kernel_ = *value;
    if (path == "/gpu" || path == "/properties/gpus") gpus_.push_back(hash_of(*value));
    if (path == "/findings/code" || path == "/ruleId") code_ = *value;
    if (path == "/findings/requested" || path == "/properties/requested") requested_ = *value;
    if (path == "/verdict" && value == kUnknownCode) findings_.push_back(finding_key(kUnknownCode));
  }

  bool recognised = false;
  bool malformed = false;

 private:
  void end_object(std::string_view path) {
    if (!path.empty() && path != "/findings") return;
    if (!code_.empty()) findings_.push_back(finding_key(code_, requested_));
    code_.clear();
    requested_.clear();
    if (!path.empty()) return;
    // A result has one GPU, or in SARIF one finding.
    malformed |= findings_.size() > 1 && gpus_.size() > 1;
    if (malformed) findings_.clear();
    const std::string kernel = findings_.empty() ? "" : kernel_key(kernel_);
    kernel_.clear();
    for (const std::string& finding : findings_) {
      for (const std::string& gpu : gpus_) keys_.insert(key(kernel, gpu, finding));
    }
    findings_.clear();
    gpus_.clear();
  }

  std::unordered_set<std::string>& keys_;
  std::string kernel_, code_, requested_;
  std::vector<std::string> gpus_, findings_;
};

}  // namespace

Result<> Accepted::ignore(std::string_view code) {
  if (!find_kind(code)) {
    constexpr auto kKinds = words_of(FindingKind{});
    return invalid(
        "no finding has the kind ", quoted(kind_of(code)),
        did_you_mean(kind_of(code), std::vector<std::string_view>(kKinds.begin(), kKinds.end())));
  }
  ignored_.emplace_back(code.ends_with("/*") ? kind_of(code) : code);
  return {};
}

Result<> Accepted::read_baseline(const std::string& path) {
  BaselineReader reader(baseline_);
  const auto visit = [&](auto where, auto value) { reader.visit(where, value); };
  GPUPROBE_TRY(at(path, walk_json(GPUPROBE_TRY(read_text(path, kGiB)), visit)));
  if (reader.recognised && !reader.malformed) return {};
  return invalid(path, ": not the output of gpuprobe check --json or --sarif");
}

std::vector<Finding> Accepted::remove_from(CheckResult& result) const {
  if (result.findings.empty() || (ignored_.empty() && baseline_.empty())) return {};
  const std::string kernel = baseline_.empty() ? "" : kernel_key(result.kernel);
  const auto is_accepted = [&](const Finding& finding) {
    const auto covers = [&](std::string_view code) {
      return code == finding.code || code == kind_of(finding.code);
    };
    const std::string requested = finding.requested ? cat(*finding.requested) : "";
    return std::any_of(ignored_.begin(), ignored_.end(), covers) ||
           baseline_.contains(
               key(kernel, hash_of(result.gpu), finding_key(finding.code, requested)));
  };
  std::vector<Finding> removed;
  for (Finding& finding : std::exchange(result.findings, {}))
    (is_accepted(finding) ? removed : result.findings).push_back(std::move(finding));
  return removed;
}

bool Accepted::accepts_unknown(const CheckResult& result) const {
  return !baseline_.empty() &&
         baseline_.contains(
             key(kernel_key(result.kernel), hash_of(result.gpu), finding_key(kUnknownCode)));
}

}  // namespace gpuprobe
