#include "run/guard/repairs.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/check.hpp"
#include "core/rules/rules.hpp"
#include "cuda/function.hpp"
#include "run/guard/memory.hpp"

namespace gpuprobe {
namespace {

// The driver reserves the stack for every thread that the GPU can hold, so a guess is costly.
constexpr Count kShareOfFreeMemory = 8;
constexpr Bytes kLargestGuess = 64 * kKiB;

std::optional<Finding> raise_shared(Guard& guard, const Context& context, const Function& function,
                                    LaunchShape& shape) {
  const KnownKernel& kernel = *function.kernel;
  const Bytes allowed = shape.opt_in >= 0
                            ? shape.opt_in
                            : default_dynamic_shared(*kernel.judged_on, kernel.judged).value_or(0);
  if (shape.dynamic_shared <= allowed ||
      shape.dynamic_shared > max_dynamic_shared(*kernel.judged_on, kernel.judged) ||
      !raise_opt_in(function.function, shape.dynamic_shared,
                    {function.owner, static_cast<CUdevice>(context.gpu.index.value_or(0))})) {
    return std::nullopt;
  }
  guard.attribute_changed();
  std::optional<Finding> repair;
  for (Finding& finding : check_launch(*kernel.judged_on, kernel.judged, shape.launch()).findings) {
    if (finding.code.ends_with("opt-in")) repair = std::move(finding);
  }
  shape.opt_in = shape.dynamic_shared;
  if (!repair) return repair;
  repair->code = "shared-memory/repaired";
  repair->severity = Severity::kWarning;
  repair->message = "the launch needed a shared-memory opt-in, which gpuprobe made";
  return repair;
}

std::optional<Finding> raise_stack(const Guard& guard, Context& context, const Kernel& kernel) {
  if (!kernel.unbounded_stack || context.stack_limit_set || guard.captures > 0) return std::nullopt;
  std::size_t present = 0;
  const std::optional<Bytes> free = free_memory();
  const std::optional<Bytes> threads = stack_reserve(context.gpu, 1);
  if (!free || !threads ||
      GPUPROBE_CU(cuCtxGetLimit)(&present, CU_LIMIT_STACK_SIZE) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  const Bytes guess =
      std::min(kLargestGuess, round_down(*free / kShareOfFreeMemory / *threads, kKiB));
  if (guess <= static_cast<Bytes>(present) ||
      GPUPROBE_CU(cuCtxSetLimit)(CU_LIMIT_STACK_SIZE, guess) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  context.stack_limit_set = true;
  return Finding{
      .code = "stack/repaired",
      .severity = Severity::kWarning,
      .message = cat("the compiler could not size the stack, so gpuprobe raised it from ", present,
                     " to ", guess, " bytes; that is a guess"),
      .fix = "call cudaDeviceSetLimit(cudaLimitStackSize, bytes) with what the deepest call needs",
      .why = cat("it reserves ", size_text(guess * *threads), ", within 1/", kShareOfFreeMemory,
                 " of the free memory")};
}

}  // namespace

std::optional<Finding> repair_launch(Guard& guard, Context& context, Function& function,
                                     LaunchShape& shape) {
  if (function.function == nullptr) return std::nullopt;
  std::optional<Finding> done;
  for (const std::optional<Finding>& repair : {raise_stack(guard, context, function.kernel->loaded),
                                               raise_shared(guard, context, function, shape)}) {
    if (!repair) continue;
    guard.journal.report(function.kernel->report(*repair));
    done = repair;
  }
  return done;
}

}  // namespace gpuprobe
