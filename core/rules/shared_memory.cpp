#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

std::optional<Bytes> minus_static(std::optional<Bytes> total, const Kernel& kernel) {
  if (!total) return std::nullopt;
  return std::max<Bytes>(0, *total - kernel.static_shared.value_or(0));
}

std::string set_attribute(Bytes bytes) {
  return cat("call cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, ",
             bytes, ") before the launch");
}

std::string breakdown(const Kernel& kernel, Bytes total) {
  const Bytes fixed = kernel.static_shared.value_or(0);
  if (fixed == 0) return "";
  return cat("the kernel's ", fixed, " bytes of static shared memory count towards the ", total,
             " bytes of a block");
}

void check_static(const Subject& subject, Judgement& judgement) {
  const Kernel& kernel = subject.kernel;
  // Only targets like sm_90a may declare more than the default.
  const bool extended = kernel.arch.ends_with('a');
  const auto limit = extended ? subject.gpu.shared_per_block_optin : subject.gpu.shared_per_block;
  if (kernel.static_shared.value_or(0) <= limit.value_or(kUnbounded)) return;
  judgement.refuse(
      Stage::kSharedMemory,
      {.code = code_text(FindingCode::kStaticSharedTooLarge),
       .message = "the kernel declares more static shared memory than a block can have",
       .requested = kernel.static_shared,
       .limit = limit,
       .fix = "shrink the __shared__ arrays, or make them dynamic and opt in",
       .unit = "bytes"});
}

}  // namespace

std::optional<Bytes> default_dynamic_shared(const Profile& gpu, const Kernel& kernel) {
  // Beside over 48 KiB of static shared memory, cuda.h allows no dynamic shared memory without an
  // opt-in. The driver of CUDA 13.0 allows all that is left.
  const bool opted_in = has_large_static(gpu, kernel) && gpu.cuda_version == 13000;
  return minus_static(opted_in ? gpu.shared_per_block_optin : gpu.shared_per_block, kernel);
}

std::optional<Bytes> max_dynamic_shared(const Profile& gpu, const Kernel& kernel) {
  return minus_static(gpu.shared_per_block_optin, kernel);
}

void check_shared_memory(const Subject& subject, Judgement& judgement) {
  const auto& [gpu, sm, kernel, launch, driver] = subject;
  check_static(subject, judgement);
  const Bytes wanted = launch.dynamic_shared;
  if (!launch.block && wanted == 0 && !launch.opt_in)
    return judgement.skip("dynamic shared memory");
  if (wanted > 0 && !kernel.static_shared) {
    judgement.doubt("shared memory: the kernel's static size is unknown");
  }
  const std::optional<Bytes> by_default = default_dynamic_shared(gpu, kernel);
  const std::optional<Bytes> at_most = max_dynamic_shared(gpu, kernel);
  const bool opt_in_refused = launch.opt_in.value_or(0) > at_most.value_or(kUnbounded);
  const std::optional<Bytes> allowed =
      launch.opt_in && !opt_in_refused ? launch.opt_in : by_default;

  if (wanted > at_most.value_or(kUnbounded)) {
    const bool needs_opt_in = at_most.value() > by_default.value_or(0);
    return judgement.refuse(
        Stage::kSharedMemory,
        {.code = code_text(FindingCode::kSharedTooLarge),
         .message = "the launch asks for more dynamic shared memory than this GPU can give a block",
         .requested = wanted,
         .limit = at_most,
         .fix = cat("use at most ", at_most.value(), " bytes",
                    needs_opt_in ? cat(", and ", set_attribute(at_most.value())) : ""),
         .unit = "bytes",
         .why = breakdown(kernel, gpu.shared_per_block_optin.value())});
  }
  const bool needed = wanted > 0 || kernel.static_shared.value_or(0) > 0;
  if (needed && (!by_default || (!at_most && wanted > *by_default))) {
    judgement.doubt("shared memory: the GPU's limit is unknown");
  }
  if (wanted > allowed.value_or(kUnbounded)) {
    const bool opted_in = launch.opt_in && !opt_in_refused;
    if (!opted_in && has_large_static(gpu, kernel)) {
      return judgement.doubt("shared memory: with this much static, some drivers need an opt-in",
                             Stage::kSharedMemory);
    }
    return judgement.refuse(
        Stage::kSharedMemory,
        {.code =
             code_text(opted_in ? FindingCode::kSharedOverOptIn : FindingCode::kSharedNeedsOptIn),
         .message = opted_in ? "the launch asks for more dynamic shared memory than it opted into"
                             : "this much dynamic shared memory needs an opt-in",
         .requested = wanted,
         .limit = allowed,
         .fix = set_attribute(wanted),
         .unit = "bytes",
         .why = opt_in_refused
                    ? cat("the driver refuses the opt-in of ", launch.opt_in.value(), " bytes")
                : opted_in ? ""
                           : breakdown(kernel, gpu.shared_per_block.value())});
  }
  if (opt_in_refused) {
    judgement.warn({.code = code_text(FindingCode::kOptInRefused),
                    .message = "cudaFuncSetAttribute fails, though the launch fits without it",
                    .requested = launch.opt_in,
                    .limit = at_most,
                    .fix = cat("opt into at most ", at_most.value(), " bytes"),
                    .unit = "bytes",
                    .why = breakdown(kernel, gpu.shared_per_block_optin.value())});
  }
}

}  // namespace gpuprobe
