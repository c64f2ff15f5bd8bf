#include "run/dry/launcher/sharing.hpp"

#include <algorithm>

#include "core/device/facts.hpp"
#include "core/rules/check.hpp"
#include "core/rules/codes.hpp"
#include "core/rules/memory_account.hpp"
#include "run/dry/launcher/evidence.hpp"

namespace gpuprobe {
namespace {

bool same_findings(const std::vector<Finding>& a, std::vector<Finding> b) {
  std::erase_if(b, [](const Finding& finding) { return finding.severity == Severity::kNote; });
  return std::ranges::equal(a, b, [](const Finding& x, const Finding& y) {
    return x.code == y.code && x.limit == y.limit;
  });
}

// Cooperative launches, clusters and stacks depend on the multiprocessors and the memory.
bool is_judged_alike(const Tally::Distinct& launch, const Profile& gpu) {
  // A kernel that could not be loaded is refused for the architecture.
  if (launch.kernel->arch.empty()) return true;
  const CheckResult result =
      check_launch(gpu, *launch.kernel, launch.seen.launch, {.describe = false});
  return result.verdict == launch.seen.verdict &&
         same_findings(launch.seen.findings, result.findings);
}

}  // namespace

bool have_equal_limits(const Profile& a, const Profile& b) {
  const auto is_asked_for = [](const Fact& fact) {
    return fact.member == decltype(fact.member){&Profile::multiprocessors} ||
           fact.member == decltype(fact.member){&Profile::global_memory} ||
           fact.member == decltype(fact.member){&Profile::l2_cache} ||
           fact.member == decltype(fact.member){&Profile::watchdog};
  };
  return a.cuda_version == b.cuda_version && std::ranges::all_of(facts(), [&](const Fact& fact) {
           return is_asked_for(fact) || fact_text(a, fact) == fact_text(b, fact);
         });
}

std::optional<CardRun> share_run(const CardRun& ended, const Profile& gpu) {
  if (ended.asked_about_card || !have_equal_limits(ended.gpu, gpu)) return std::nullopt;
  const GuardedRun& run = *ended.run;
  const auto fits_both = [&](const ProgramMemory& peak) {
    return GpuMemory(gpu).fits(peak) == Verdict::kOk &&
           GpuMemory(ended.gpu).fits(peak) == Verdict::kOk;
  };
  const auto lacked_memory = [](const Report& report) {
    return is(report.finding, FindingKind::kGlobalMemory) ||
           is(report.finding, FindingKind::kStack);
  };
  if (run.summary.unrecorded > 0 || std::ranges::any_of(ended.findings, lacked_memory) ||
      !std::ranges::all_of(run.tally.peaks(), fits_both) ||
      !std::ranges::all_of(run.tally.launches(),
                           [&](const auto& launch) { return is_judged_alike(launch, gpu); })) {
    return std::nullopt;
  }
  CardRun shared = ended;
  shared.gpu = gpu;
  shared.peak_memory = peak_memory_on(gpu, run);
  for (Report& report : shared.findings) report.gpu = gpu.name;
  return shared;
}

}  // namespace gpuprobe
