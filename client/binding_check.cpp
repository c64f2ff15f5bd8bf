// How a binding judges a launch.
#include "client/binding.hpp"
#include "core/base/try.hpp"
#include "core/kernel/demangle.hpp"
#include "core/kernel/index.hpp"
#include "core/rules/check.hpp"
#include "core/rules/memory_account.hpp"
#include "core/rules/report.hpp"
#include "core/rules/rules.hpp"
#include "cuda/devices.hpp"

namespace gpuprobe {
namespace {

LaunchVerdict accepted(Count blocks_per_sm) {
  LaunchVerdict result;
  result.verdict = Verdict::kOk;
  result.cuda_error.emplace("cudaSuccess");
  result.blocks_per_sm = blocks_per_sm;
  return result;
}

}  // namespace

// The memory that the kernel's stack may take, or nothing if the context has reserved enough
// already. A larger reserve replaces the present one, so that one counts as free too.
std::optional<Bytes> Binding::memory_for_stack() const {
  std::size_t reserved = 0;
  std::size_t free = 0;
  std::size_t total = 0;
  if (kernel_.stack.value_or(0) <= kDefaultStack ||
      GPUPROBE_CU(cuCtxGetLimit)(&reserved, CU_LIMIT_STACK_SIZE) != CUDA_SUCCESS ||
      static_cast<Bytes>(reserved) >= kernel_.stack ||
      GPUPROBE_CU(cuMemGetInfo)(&free, &total) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  return free + GpuMemory(gpu_).stack_reserve(static_cast<Bytes>(reserved)).low;
}

Profile Binding::gpu_with_free(std::optional<Bytes> memory) const {
  Profile gpu = gpu_;
  gpu.free_memory = memory;
  return gpu;
}

// If the largest grid passes with whole warps, every smaller launch passes too, so one check covers
// them all.
void Binding::judge_plain_launches() {
  if (kernel_.required_block || !gpu_.max_grid || !gpu_.max_block) return;
  for (std::size_t warps = 1; warps < plain_blocks_per_sm_.size(); ++warps) {
    const Launch largest{.grid = gpu_.max_grid,
                         .block = Dim3{static_cast<Count>(warps) * kWarpSize}};
    const CheckResult result = check_launch(gpu_, kernel_, largest, {.describe = false});
    if (result.verdict != Verdict::kOk || !result.findings.empty() || !result.unchecked.empty() ||
        kernel_.cluster)
      return;
    plain_blocks_per_sm_[warps] = result.blocks_per_sm.value_or(0);
  }
}

Count Binding::plain_blocks_per_sm(const Proposal& launch) const {
  if (launch.shared != 0 || launch.cluster || launch.cooperative || !gpu_.max_grid ||
      !gpu_.max_block || !fits_within({}, launch.grid) ||
      !fits_within(launch.grid, *gpu_.max_grid) || !fits_within({}, launch.block) ||
      !fits_within(launch.block, *gpu_.max_block)) {
    return 0;
  }
  const Threads threads = volume(launch.block);
  return threads > kMaxThreadsPerBlock ? 0
                                       : plain_blocks_per_sm_[units_to_cover(threads, kWarpSize)];
}

CheckResult Binding::check_with_driver(const Profile& gpu, Launch launch) const {
  read_function_state(function_, gpu, kernel_, launch);
  CheckResult result = check_launch(
      gpu, kernel_, launch,
      {.runtime_version = runtime_version_, .driver = ask_residency(function_, kernel_, launch)});
  if (result.fixed) {
    // The driver can judge the fixed launch only if that needs no further opt-in.
    const Launch& fixed = *result.fixed;
    const bool askable =
        fixed.opt_in == launch.opt_in && fixed.non_portable_cluster == launch.non_portable_cluster;
    const Residency driver = askable ? ask_residency(function_, kernel_, fixed) : Residency{};
    if ((driver.blocks_per_sm || driver.clusters || driver.cluster_refused) &&
        has_error(check_launch(gpu, kernel_, fixed, {.describe = false, .driver = driver}))) {
      result.fixed.reset();
    }
  }
  return result;
}

LaunchVerdict Binding::check(const Proposal& proposal) const {
  // A new thread has no context until it first calls the runtime.
  const unsigned long long current = context_id();
  if ((current != 0 ? current : context_id(context_)) != context_id_)
    return unknown_because(wrong_context());
  if (cluster_changed()) {
    recheck_cluster_ = true;
    return unknown_because(invalid("the kernel's cluster dimensions have changed: bind it again"));
  }
  const std::optional<Bytes> free =
      stack_memory_ && current != 0 ? memory_for_stack() : stack_memory_;
  if (const Count blocks = plain_blocks_per_sm(proposal); blocks > 0 && !free)
    return accepted(blocks);
  Launch launch{.grid = proposal.grid,
                .block = proposal.block,
                .dynamic_shared = proposal.shared,
                .cluster = proposal.cluster,
                .cooperative = proposal.cooperative};
  if (const Result<> sound = validate(launch); !sound) return unknown_because(sound.error());
  if (free) return {check_with_driver(gpu_with_free(free), std::move(launch))};
  return {check_with_driver(gpu_, std::move(launch))};
}

std::string LaunchVerdict::report() const {
  std::string text;
  for (const Finding& finding : findings)
    text += finding_text(finding, cat(short_name({.demangled = demangle(kernel)}), " on ", gpu));
  if (!unchecked.empty()) text += cat("not checked: ", join(unchecked, "; "), '\n');
  return text;
}

}  // namespace gpuprobe
