#include "core/explain/next_steps.hpp"

#include <algorithm>
#include <array>

namespace gpuprobe {
namespace {

using namespace diagnosis;

// One command that confirms a diagnosis or rules it out.
struct DecidingCommand {
  std::string_view command;
  std::array<const Diagnosis*, 6> diagnoses;
};

constexpr DecidingCommand kDecidingCommands[] = {
    {"nvidia-smi", {&kLibraryCannotStart, &kNoWorkspace, &kPoolTooLarge, &kContainerSeesNoDriver}},
    {"nvidia-smi -L", {&kNoSuchDevice}},
    {"nvidia-smi -q | grep -i -e virtualization -e license", {&kMissingFeature, &kNoLicence}},
    {"nvidia-smi topo -p2p r", {&kNoPeerAccess}},
    {"ls -l /dev/nvidia*", {&kNoPermission}},
    {"docker run --rm --gpus all ubuntu nvidia-smi",
     {&kNoContainerToolkit, &kContainerSetupFailed}},
    {"kubectl describe nodes | grep nvidia.com/gpu", {&kNoGpuInCluster}},
    {"NCCL_DEBUG=INFO COMMAND",
     {&kNcclFailed, &kNcclNetwork, &kNcclMisuse, &kRankLost, &kNoHostSharedMemory}},
    {"gpuprobe check ENVIRONMENT", {&kBuildOlderThanGpu, &kTorchLacksGpu}},
    {"LD_DEBUG=libs COMMAND 2>&1 | grep 'calling init.*libcu'", {&kShadowedLibrary}},
    {"pip check", {&kPackagesOutOfStep, &kExtensionNotTorchs}},
};

}  // namespace

std::vector<std::string> next_steps(const Log& log, std::span<const RankedCause> causes) {
  if (!causes.empty() && causes[0].diagnosis != nullptr) {
    for (const auto& [command, diagnoses] : kDecidingCommands) {
      if (std::ranges::count(diagnoses, causes[0].diagnosis) > 0) return {std::string(command)};
    }
  }
  const auto leads = [&](FindingKind kind) {
    const auto likeliest = causes.first(std::min<std::size_t>(2, causes.size()));
    return std::ranges::count(likeliest, kind, &RankedCause::kind) > 0;
  };
  if (!causes.empty() && causes[0].kind == FindingKind::kMachine)
    return {"nvidia-smi", "sudo dmesg | grep -i -e xid -e nvrm", "gpuprobe doctor"};
  const auto is_fault = [](const SeenError& seen) { return seen.error->moment == Moment::kFault; };
  if (std::ranges::any_of(log.errors, is_fault))
    return {"gpuprobe run -- COMMAND", "compute-sanitizer COMMAND"};
  std::vector<std::string> steps;
  if (leads(FindingKind::kNoKernelImage)) steps.emplace_back("gpuprobe check PROGRAM");
  if (leads(FindingKind::kDriverTooOld) || leads(FindingKind::kToolchain))
    steps.emplace_back("gpuprobe doctor");
  // A log with gpuprobe's own findings has been through a plain run already.
  if (!log.findings.empty() && (leads(FindingKind::kSharedMemory) || leads(FindingKind::kStack)))
    steps.emplace_back("gpuprobe run --repair -- COMMAND");
  if (steps.empty() || leads(FindingKind::kProgramBug))
    steps.emplace_back("gpuprobe run -- COMMAND");
  return steps;
}

}  // namespace gpuprobe
