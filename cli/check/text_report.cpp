#include <algorithm>

#include "cli/check/report.hpp"
#include "cli/check/verdict_table.hpp"
#include "core/kernel/demangle.hpp"
#include "core/rules/codes.hpp"
#include "core/rules/report.hpp"

namespace gpuprobe {
namespace {

// How many differing findings of one code, and how many names in one place, are printed.
constexpr std::size_t kMostOfACode = 3;
constexpr std::size_t kMostNames = 3;
constexpr std::size_t kMostGpus = 6;
constexpr std::size_t kMostUnchecked = 8;

// One finding, with all the kernels and GPUs that have it.
struct Group {
  Finding finding;
  Labels labels;
  // By the GPU's position, since a missing image has another fix for each.
  std::map<std::size_t, std::string> fixes;
  // The number of the last item that had this finding, so that each item is named once.
  Count last = 0;
};

class TextReport final : public CheckReport {
 public:
  TextReport(Session& session, std::string path, std::span<const Profile> gpus, bool everything)
      : session_(session),
        path_(std::move(path)),
        gpus_(gpus),
        everything_(everything),
        table_(gpus, everything) {}

  void add(const CheckItem& item, std::span<const GpuResult> results) override {
    const std::function<std::string()> label = [&] {
      const std::string name = label_of(item, results.front().result);
      return item.line > 0 ? cat(name, " (line ", item.line, ')') : name;
    };
    const bool launched = item.launch.block || (!item.images.empty() && item.images[0]->triton);
    table_.add(label, results, launched);
    ++items_;
    launches_ |= launched;
    for (std::size_t gpu = 0; gpu < results.size(); ++gpu) {
      const CheckResult& result = results[gpu].result;
      for (const Finding& finding : result.findings) group(label, results[gpu], gpu, finding);
      for (const std::string& what : result.unchecked) {
        unchecked_[what] |= result.verdict == Verdict::kUnknown;
      }
      if (result.fixed && items_ == 1) {
        const std::string line =
            printable(cat("passes on ", result.gpu, " with ", launch_text(*result.fixed))) + '\n';
        // A fleet has thousands of equal cards.
        if (passing_.find(line) == std::string::npos) passing_ += line;
      }
    }
  }

  void finish(const CheckSummary& summary) override {
    print_findings();
    if (items_ == 1 && !passing_.empty()) session_.print(passing_ + '\n');
    session_.print(table_.text() + '\n');
    print_unchecked();
    std::string line =
        cat(counted(summary.ok + summary.fails + summary.unknown, "result"), ": ", summary.ok,
            " ok, ", summary.fails, " failing, ", summary.unknown, " unknown");
    if (summary.accepted > 0) line += cat("; ", counted(summary.accepted, "finding"), " ignored");
    if (!summary.errors.empty())
      line += cat("; ", counted(std::ssize(summary.errors), "file"), " NOT READ");
    session_.print(line + '\n');
  }

 private:
  void group(const std::function<std::string()>& label, const GpuResult& one, std::size_t gpu,
             const Finding& finding) {
    // The table shows these, and a library has thousands.
    if (is_largest_block(finding) && items_ > 1 && !everything_) return;
    const std::string key = cat(finding.code, finding.message, finding.why,
                                finding.requested.value_or(-1), ' ', finding.limit.value_or(-1));
    const auto [position, added] = positions_.try_emplace(key, groups_.size());
    if (added) groups_.push_back({finding});
    Group& group = groups_[position->second];
    const auto label_in_file = [&] {
      const std::string_view file = one.file_of(finding);
      return file.empty() || file == path_ ? label() : cat(label(), " in ", file);
    };
    if (std::exchange(group.last, items_) != items_)
      group.labels.add(std::ref(label_in_file), everything_);
    group.fixes.try_emplace(gpu, finding.fix);
  }

  void print_group(Group& group) const {
    const auto most = [&](std::size_t limit) { return everything_ ? SIZE_MAX : limit; };
    std::vector<std::string> gpus;
    std::vector<std::string_view> fixes;
    for (const auto& [gpu, fix] : group.fixes) {
      const Profile& profile = gpus_[gpu];
      std::string name = profile.node && gpus_.size() > 1 ? cat(profile.name, " in ", *profile.node)
                                                          : profile.name;
      if (gpus.empty() || gpus.back() != name) gpus.push_back(std::move(name));
      if (std::find(fixes.begin(), fixes.end(), fix) == fixes.end()) fixes.push_back(fix);
    }
    const std::string place =
        cat(group.labels.some(most(kMostNames)), " on ", some_of(gpus, most(kMostGpus)));
    group.finding.fix = fixes.front();
    session_.print(finding_text(group.finding, place));
    for (const std::string_view fix : std::span(fixes).subspan(1)) {
      session_.print(cat("        fix: ", printable(fix), '\n'));
    }
    session_.print("\n");
  }

  void print_findings() {
    if (items_ > 1 && !everything_) {
      std::erase_if(groups_, [](const Group& one) { return is_largest_block(one.finding); });
    }
    std::stable_sort(groups_.begin(), groups_.end(), [](const Group& a, const Group& b) {
      return std::pair(a.finding.severity, b.labels.size()) <
             std::pair(b.finding.severity, a.labels.size());
    });
    std::map<std::string, std::size_t> seen;
    for (Group& group : groups_) {
      if (++seen[group.finding.code] > kMostOfACode && items_ > 1 && !everything_) continue;
      print_group(group);
    }
    for (const auto& [code, count] : seen) {
      if (count <= kMostOfACode || items_ == 1 || everything_) continue;
      session_.print(
          cat("and ", count - kMostOfACode, " more of ", code, "; --all lists every one\n\n"));
    }
  }

  void print_unchecked() const {
    std::vector<std::string> lines;
    // What made a verdict unknown comes first.
    for (const bool decisive : {true, false}) {
      for (const auto& [what, doubted] : unchecked_) {
        if (doubted == decisive) lines.push_back(printable(what));
      }
    }
    if (lines.empty()) return;
    const std::size_t shown = everything_ ? lines.size() : std::min(lines.size(), kMostUnchecked);
    session_.print(cat("not checked:\n  ", join(std::span(lines).first(shown), "\n  "), '\n'));
    if (shown < lines.size()) session_.print(cat("  and ", lines.size() - shown, " more\n"));
    if (!launches_) {
      session_.print(
          "A binary does not hold its launches. Give --grid, --block and --shared, or find them "
          "with no GPU:\n"
          "`gpuprobe run --dry --as GPU -- PROGRAM`. To check a recorded run, give --launches.\n");
    }
    session_.print("\n");
  }

  Session& session_;
  std::string path_;
  std::span<const Profile> gpus_;
  bool everything_;
  VerdictTable table_;
  Count items_ = 0;
  bool launches_ = false;
  std::vector<Group> groups_;
  std::unordered_map<std::string, std::size_t> positions_;
  // Each thing that was not checked, and whether it came with a verdict of unknown.
  std::map<std::string, bool> unchecked_;
  // The first item's repaired launches.
  std::string passing_;
};

}  // namespace

std::string label_of(const CheckItem& item, const CheckResult& result) {
  return kernel_label(item.images.empty() ? Kernel{.demangled = demangle(result.kernel)}
                                          : *item.images.front());
}

std::unique_ptr<CheckReport> text_report(Session& session, std::string path,
                                         std::span<const Profile> gpus, bool everything) {
  return std::make_unique<TextReport>(session, std::move(path), gpus, everything);
}

}  // namespace gpuprobe
