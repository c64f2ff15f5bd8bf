#include <algorithm>

#include "cli/check/packages.hpp"
#include "cli/check/report.hpp"
#include "cli/check/verdict_table.hpp"
#include "cli/render/table.hpp"
#include "core/rules/package.hpp"

namespace gpuprobe {
namespace {

class PackageReport final : public CheckReport {
 public:
  PackageReport(Session& session, std::span<const Profile> gpus, bool everything)
      : session_(session), gpus_(gpus), everything_(everything) {}

  void add(const CheckItem&, std::span<const GpuResult> results) override {
    for (const GpuResult& one : results) {
      if (one.result.verdict != Verdict::kOk) continue;
      warnings_ += std::ranges::count(one.result.findings, Severity::kWarning, &Finding::severity);
    }
  }

  void finish(const CheckSummary& summary) override {
    const std::span<const PackageResult> results = summary.packages;
    Table table({"PACKAGE", "VERSION", "CUDA", "COVERS", "VERDICT"});
    CheckSummary packages;
    for (std::size_t i = 0; i < results.size(); i += gpus_.size()) {
      const std::span<const PackageResult> row = results.subspan(i, gpus_.size());
      const PackageResult& first = row.front();
      table.add({first.name, first.version, first.cuda ? cuda_version_text(*first.cuda) : "?",
                 coverage_text(first.covers), verdict_cell(row)});
      const auto has = [&](Verdict verdict) {
        return std::ranges::count(row, verdict, &PackageResult::verdict) > 0;
      };
      packages.count(has(Verdict::kFails)     ? Verdict::kFails
                     : has(Verdict::kUnknown) ? Verdict::kUnknown
                                              : Verdict::kOk);
    }
    session_.print(table.text() + '\n');
    print_remedies(results);
    for (const std::string& what : summary.unchecked)
      session_.print(cat("not checked: ", printable(what), '\n'));
    std::string line = cat(counted(packages.ok + packages.fails + packages.unknown, "package"),
                           " with GPU code: ", packages.ok, " ok, ", packages.fails, " failing, ",
                           packages.unknown, " unknown");
    if (warnings_ > 0) line += cat("; ", counted(warnings_, "warning"), ", which --kernels shows");
    if (summary.accepted > 0) line += cat("; ", counted(summary.accepted, "finding"), " ignored");
    if (!summary.errors.empty())
      line += cat("; ", counted(std::ssize(summary.errors), "file"), " NOT READ");
    session_.print(line + '\n');
  }

 private:
  std::size_t most(std::size_t limit) const { return everything_ ? SIZE_MAX : limit; }

  std::string verdict_cell(std::span<const PackageResult> row) const {
    std::vector<std::string> parts;
    for (const Verdict verdict : {Verdict::kFails, Verdict::kUnknown}) {
      std::vector<std::string> gpus;
      for (const PackageResult& result : row) {
        if (result.verdict == verdict) gpus.push_back(result.gpu);
      }
      if (gpus.size() == row.size()) return name_of(verdict);
      if (!gpus.empty()) parts.push_back(cat(name_of(verdict), " on ", some_of(gpus, most(1))));
    }
    return parts.empty() ? "ok" : join(parts, "; ");
  }

  // GPUs that need the same things done share one list.
  void print_remedies(std::span<const PackageResult> results) const {
    std::vector<std::pair<std::string, std::vector<std::string>>> lists;
    for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
      const std::string text = remedies_text(remedies_for(results, gpu, gpus_.size()));
      if (text.empty()) continue;
      auto same = std::ranges::find_if(lists, [&](auto& list) { return list.first == text; });
      if (same == lists.end()) same = lists.insert(same, {text, {}});
      const std::optional<ComputeCapability>& capability = gpus_[gpu].compute_capability;
      same->second.push_back(
          cat(gpus_[gpu].name, capability ? cat(" (", to_text(*capability), ')') : ""));
    }
    const std::size_t shown = std::min(lists.size(), most(3));
    for (const auto& [text, gpus] : std::span(lists).first(shown))
      session_.print(cat("On ", printable(some_of(gpus, most(3))), ":\n", text, '\n'));
    if (shown < lists.size()) session_.print("--all lists the fixes for the other GPUs\n");
  }

  std::string remedies_text(const std::vector<Remedy>& remedies) const {
    std::string text;
    for (const auto& [packages, result] : remedies) {
      const std::string names = some_of(packages, most(2));
      // The table already shows that a package does not cover the GPU at all.
      const bool plain = result->why.empty();
      text += cat("  ", printable(cat(names, ": ", plain ? result->fix : result->why)), '\n');
      if (!plain && !result->fix.empty() && result->verdict == Verdict::kFails)
        text += cat("    fix: ", printable(result->fix), '\n');
    }
    return text;
  }

  Session& session_;
  std::span<const Profile> gpus_;
  bool everything_;
  Count warnings_ = 0;
};

}  // namespace

std::unique_ptr<CheckReport> package_report(Session& session, std::span<const Profile> gpus,
                                            bool everything) {
  return std::make_unique<PackageReport>(session, gpus, everything);
}

}  // namespace gpuprobe
