#include "core/rules/adaptation.hpp"

#include "core/base/text.hpp"
#include "core/rules/check.hpp"

namespace gpuprobe {
namespace {

// These errors follow from the input, the program's allocations or its whole build, so choosing
// another kernel for the card would not avoid them.
bool holds_whatever_is_chosen(const Finding& finding) {
  return is(finding, FindingKind::kGrid) || is(finding, FindingKind::kAlignment) ||
         is(finding, FindingKind::kGlobalMemory) || is(finding, FindingCode::kBlockEmpty) ||
         is(finding, FindingCode::kTooManyThreads) ||
         is(finding, FindingCode::kBlockDimensionTooLarge) ||
         is(finding, FindingCode::kDriverOlderThanToolkit);
}

}  // namespace

std::string_view adaptation_text(Adaptation adaptation) {
  switch (adaptation) {
    case Adaptation::kAskedArchitecture:
      return "the program asked for its GPU's architecture";
    case Adaptation::kAskedLimits:
      return "the program asked for its GPU's limits";
    case Adaptation::kCompiledAtRunTime:
      return "the kernel was compiled at run time for that GPU";
    case Adaptation::kAskedModel:
      return "the program asked for its GPU's name, or used NVML or nvidia-smi";
    case Adaptation::kNvidiaLibrary:
      break;
  }
  return "NVIDIA's libraries choose their kernels by GPU";
}

std::optional<Adaptation> adaptation_for(const SeenOn& seen, const Profile& gpu) {
  const bool same_architecture =
      seen.compute_capability && seen.compute_capability == gpu.compute_capability;
  // Cards of one architecture still differ in their limits and names.
  const bool same_model = seen.gpu == gpu.name;
  for (const Adaptation adaptation : seen.adapted) {
    const bool same_answer = adaptation == Adaptation::kAskedLimits ? same_model
                             : adaptation == Adaptation::kAskedModel
                                 ? same_model && same_architecture
                                 : same_architecture;
    if (!same_answer) return adaptation;
  }
  return std::nullopt;
}

void doubt_if_adapted(const SeenOn& seen, const Profile& gpu, CheckResult& result) {
  const std::optional<Adaptation> adaptation = adaptation_for(seen, gpu);
  if (!adaptation) return;
  bool lowered = false;
  for (Finding& finding : result.findings) {
    if (finding.severity != Severity::kError || holds_whatever_is_chosen(finding)) continue;
    finding.severity = Severity::kWarning;
    finding.message = cat("if the program made the same launch here: ", finding.message);
    lowered = true;
  }
  result.unchecked.push_back(
      cat("what this GPU would be given: the launch was seen on another, and ",
          adaptation_text(*adaptation), "; find out with `gpuprobe run --dry --as \"", gpu.name,
          "\" -- PROGRAM`"));
  if (!has_error(result)) result.verdict = Verdict::kUnknown;
  if (lowered || result.verdict == Verdict::kUnknown) {
    result.cuda_error.reset();
    result.fixed.reset();
  }
}

}  // namespace gpuprobe
