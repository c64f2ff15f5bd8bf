#include "cli/findings/accepted.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "core/kernel/demangle.hpp"
#include "io/file.hpp"
#include "io/json_walk.hpp"

namespace gpuprobe {
namespace {

std::string_view before_slash(std::string_view code) { return code.substr(0, code.find('/')); }

// A key is a hash of the kernel, then of the GPU and the finding, and then the binary's name.
// Hashes keep it short, as names run to kilobytes. The kernel's name is demangled, since the
// mangled name of a file's private kernel changes between builds.
std::string kernel_key(std::string_view kernel) { return hash_of(demangle(std::string(kernel))); }

std::string finding_key(std::string_view gpu, std::string_view code, std::string_view requested) {
  return hash_of(cat(gpu, '\n', code, '\n', requested));
}

// Collects the keys of either format. Fields may come in any order, so each object is taken at its
// end, and the binaries' names at the end of the file.
class BaselineReader {
 public:
  void visit(std::string_view path, std::optional<std::string_view> value) {
    if (path.starts_with("/runs/")) path.remove_prefix(5);
    recognised_ |= path.starts_with("/results/") || path == "/tool";
    if (path == "/path" && value) checked_path_ = *value;
    const bool found_in = path.starts_with("/found_in");
    if (!found_in && !path.starts_with("/results")) return;
    path.remove_prefix(std::min(path.find('/', 1), path.size()));
    if (!value) {
      if (path.empty() || path == "/findings") end_finding();
      if (path.empty()) end_result(found_in);
      return;
    }
    // A dry run names the kernel in each finding.
    if (path == "/findings/kernel") kernel_ = *value;
    if (path == "/kernel" || path == "/properties/kernel") result_.kernel = *value;
    if (path == "/gpu" || path == "/properties/gpus") result_.gpus.emplace_back(*value);
    if (path == "/file") result_.file = *value;
    if (path == "/properties/binary") result_.binary = *value;
    if (path == "/findings/code" || path == "/ruleId" || path == "/code") code_ = *value;
    if (path.ends_with("/requested")) requested_ = *value;
    if (path == "/verdict" && value == name_of(Verdict::kUnknown))
      result_.findings.push_back({std::string(*value)});
  }

  std::optional<std::unordered_set<std::string>> keys() && {
    if (!recognised_ || malformed_) return std::nullopt;
    std::unordered_set<std::string> keys;
    for (const auto& [key, file, binary, found_in] : entries_) {
      if (!found_in && in_several_files_.contains(key)) continue;
      // An entry with no binary, as older versions wrote, holds for any.
      const std::string_view in_file = file.empty() ? checked_path_ : file;
      keys.insert(cat(key, checked_path_.empty() ? binary : binary_name(checked_path_, in_file)));
    }
    return keys;
  }

 private:
  void end_finding() {
    if (!code_.empty()) result_.findings.push_back({code_, requested_, kernel_});
    code_.clear();
    requested_.clear();
    kernel_.clear();
  }

  void end_result(bool found_in) {
    const Listed result = std::exchange(result_, {});
    // A result has one GPU, or in SARIF one finding.
    malformed_ |= result.findings.size() > 1 && result.gpus.size() > 1;
    if (malformed_ || result.findings.empty()) return;
    for (const auto& [code, requested, own_kernel] : result.findings) {
      const std::string kernel = kernel_key(own_kernel.empty() ? result.kernel : own_kernel);
      for (const std::string& gpu : result.gpus) {
        entries_.push_back(
            {kernel + finding_key(gpu, code, requested), result.file, result.binary, found_in});
        if (found_in) in_several_files_.insert(entries_.back().key);
      }
    }
  }

  struct Listed {
    std::string kernel, file, binary;
    std::vector<std::string> gpus;
    // Each one's code, requested amount and own kernel.
    std::vector<std::array<std::string, 3>> findings;
  };
  struct Entry {
    std::string key, file, binary;
    bool found_in;
  };

  Listed result_;
  std::string code_, requested_, kernel_, checked_path_;
  std::vector<Entry> entries_;
  // The keys for which "found_in" tells the files, so that the result's own file does not count.
  std::unordered_set<std::string> in_several_files_;
  bool recognised_ = false;
  bool malformed_ = false;
};

}  // namespace

Result<Accepted> Accepted::read(std::span<const std::string> ignored,
                                const std::optional<std::string>& baseline) {
  Accepted accepted;
  for (const std::string& codes : ignored) {
    for (std::string_view code : split(codes, ',')) {
      code = trim(code);
      if (!find_kind(code)) {
        constexpr auto kKinds = words_of(FindingKind{});
        return invalid("--ignore: no finding has the kind ", quoted(before_slash(code)),
                       did_you_mean(before_slash(code),
                                    std::vector<std::string_view>(kKinds.begin(), kKinds.end())));
      }
      accepted.ignored_.emplace_back(code.ends_with("/*") ? before_slash(code) : code);
    }
  }
  if (!baseline) return accepted;
  BaselineReader reader;
  const auto visit = [&](auto where, auto value) { reader.visit(where, value); };
  GPUPROBE_TRY(at(*baseline, walk_json(GPUPROBE_TRY(read_text(*baseline, kGiB)), visit)));
  auto keys = std::move(reader).keys();
  if (!keys) return invalid(*baseline, ": not the output of gpuprobe check --json or --sarif");
  accepted.baseline_ = *std::move(keys);
  return accepted;
}

bool Accepted::contains(const LocatedFinding& located) const {
  const Finding& finding = located.finding;
  for (const std::string& code : ignored_) {
    if (code == finding.code || code == before_slash(finding.code)) return true;
  }
  if (baseline_.empty()) return false;
  const std::string key =
      kernel_key(located.kernel) +
      finding_key(located.gpu, finding.code, finding.requested ? cat(*finding.requested) : "");
  return baseline_.contains(cat(key, located.binary)) || baseline_.contains(key);
}

}  // namespace gpuprobe
