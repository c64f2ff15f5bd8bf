#include "cli/check/report.hpp"
#include "cli/findings/sarif.hpp"

namespace gpuprobe {
namespace {

class SarifReport final : public CheckReport {
 public:
  SarifReport(Session& session, std::string path) : session_(session), path_(std::move(path)) {}

  void add(const CheckItem& item, std::span<const GpuResult> results) override {
    for (const GpuResult& one : results) {
      one.for_each_finding([&](const Finding& finding, const Origin* origin) {
        log_.add(locate(finding, item, one.result, origin, path_));
      });
      if (one.result.verdict != Verdict::kUnknown) continue;
      log_.add(
          locate(unknown_as_finding(one.result.unchecked), item, one.result, one.origin, path_));
    }
  }

  void finish(const CheckSummary& summary) override {
    session_.print(log_.text(summary.errors));
    if (log_.left_out() == 0) return;
    session_.tell(cat("SARIF holds at most ", SarifLog::kMostResults, " results, so ",
                      counted(log_.left_out(), "finding"), " did not fit; --json has them all"));
  }

 private:
  Session& session_;
  std::string path_;
  SarifLog log_;
};

}  // namespace

std::unique_ptr<CheckReport> sarif_report(Session& session, std::string path) {
  return std::make_unique<SarifReport>(session, std::move(path));
}

}  // namespace gpuprobe
