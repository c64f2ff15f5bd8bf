#include "run/dry/launcher/own_refusal.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/explain/explain.hpp"
#include "core/rules/codes.hpp"
#include "run/dry/launcher/environment.hpp"
#include "run/report/source_place.hpp"

namespace gpuprobe {
namespace {

// A lack of memory is not among them, since the ledger sees that itself.
constexpr std::array kLimitsOfCard{
    FindingKind::kSharedMemory,  FindingKind::kRegisters,    FindingKind::kBlock,
    FindingKind::kGrid,          FindingKind::kCluster,      FindingKind::kCooperative,
    FindingKind::kNoKernelImage, FindingKind::kDriverTooOld, FindingKind::kParameterSize};

// Triton's error leaves the kernel out, but its traceback has the name somewhere.
std::string refused_kernel(const Finding& finding, std::string_view output, const Profile& gpu) {
  std::vector<std::string> names;
  if (is(finding, FindingKind::kSharedMemory) && finding.requested) {
    names = triton_kernels_needing(gpu, finding.requested.value());
  }
  std::erase_if(names, [&](const std::string& name) { return output.find(name) == output.npos; });
  return names.empty() ? kOwnCheck : join(names, " or ");
}

}  // namespace

std::optional<Report> own_refusal(std::string_view output, const Profile& gpu) {
  const ExplainResponse explained = explain(output, {&gpu, 1});
  if (!explained.certain || explained.causes.empty()) return std::nullopt;
  const Cause& cause = explained.causes.front();
  if (std::ranges::count(kLimitsOfCard, find_kind(cause.kind)) == 0) return std::nullopt;
  const auto judged = std::ranges::find(cause.findings, Severity::kError, &Finding::severity);
  Finding finding = judged != cause.findings.end()
                        ? *judged
                        : Finding{.code = code_text(FindingCode::kProgramRefused, cause.kind),
                                  .message = cause.message};
  finding.fix = cause.fix;
  finding.why = cat("the program says: ", cause.evidence);
  std::string subject = refused_kernel(finding, output, gpu);
  return Report{.finding = std::move(finding),
                .subject = std::move(subject),
                .gpu = gpu.name,
                .place = without_working_folder(place_in_traceback(output)),
                .count = 1};
}

}  // namespace gpuprobe
