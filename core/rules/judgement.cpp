#include "core/rules/judgement.hpp"

namespace gpuprobe {
namespace {

const char* error_name(Stage stage, bool before_cuda_13) {
  switch (stage) {
    case Stage::kDriver:
      return "cudaErrorInsufficientDriver";
    case Stage::kPtxVersion:
      return "cudaErrorUnsupportedPtxVersion";
    case Stage::kImage:
      return "cudaErrorNoKernelImageForDevice";
    case Stage::kSymbol:
      return "cudaErrorSymbolNotFound";
    case Stage::kDimensions:
      return before_cuda_13 ? "cudaErrorInvalidConfiguration" : "cudaErrorInvalidValue";
    case Stage::kLaunchBounds:
    case Stage::kSharedMemory:
    case Stage::kArguments:
      return "cudaErrorInvalidValue";
    case Stage::kUnsupported:
      return "cudaErrorNotSupported";
    case Stage::kClusterShape:
    case Stage::kClusterFit:
      return "cudaErrorInvalidClusterSize";
    case Stage::kCooperativeSize:
      return "cudaErrorCooperativeLaunchTooLarge";
    case Stage::kCooperativeKernel:
      return "cudaErrorNotPermitted";
    case Stage::kRegisters:
      return "cudaErrorLaunchOutOfResources";
    case Stage::kStackMemory:
      return "cudaErrorMemoryAllocation";
    case Stage::kAccepted:
      break;
  }
  return "cudaSuccess";
}

}  // namespace

void Judgement::refuse(Stage stage, Finding finding) {
  first_refusal_ = std::min(stage, first_refusal_.value_or(stage));
  result_.findings.push_back(std::move(finding));
}

void Judgement::warn(Finding finding) {
  finding.severity = Severity::kWarning;
  result_.findings.push_back(std::move(finding));
}

void Judgement::note(Finding finding) {
  finding.severity = Severity::kNote;
  result_.findings.push_back(std::move(finding));
}

void Judgement::doubt(std::string what, Stage stage) {
  first_doubt_ = std::min(stage, first_doubt_.value_or(stage));
  skip(std::move(what));
}

void Judgement::skip(std::string what) {
  auto& unchecked = result_.unchecked;
  if (std::find(unchecked.begin(), unchecked.end(), what) == unchecked.end()) {
    unchecked.push_back(std::move(what));
  }
}

CheckResult Judgement::conclude(std::optional<Count> runtime_version) && {
  result_.verdict = refused() ? Verdict::kFails : first_doubt_ ? Verdict::kUnknown : Verdict::kOk;
  const Stage stage = first_refusal_.value_or(Stage::kAccepted);
  if (!first_doubt_ || stage < *first_doubt_) {
    result_.cuda_error = error_name(stage, runtime_version.value_or(13000) < 13000);
  }
  return std::move(result_);
}

}  // namespace gpuprobe
