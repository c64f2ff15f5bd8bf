#include "run/guard/repairs.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/check.hpp"
#include "core/rules/codes.hpp"
#include "core/rules/rules.hpp"
#include "cuda/function.hpp"
#include "run/guard/driver_thread.hpp"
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
      shape.dynamic_shared > max_dynamic_shared(*kernel.judged_on, kernel.judged)) {
    return std::nullopt;
  }
  const auto raise = [handle = function.handle, bytes = shape.dynamic_shared,
                      device = static_cast<CUdevice>(context.gpu.index.value_or(0))] {
    const Result<CUfunction> loaded = function_of(handle);
    if (!loaded) return false;
    auto* owner = *loaded != handle ? static_cast<CUkernel>(handle) : nullptr;
    return static_cast<bool>(raise_opt_in(*loaded, bytes, {owner, device}));
  };
  if (!ask_driver(context.handle, raise).value_or(false)) return std::nullopt;
  guard.attribute_changed();
  std::optional<Finding> repair;
  for (Finding& finding : check_launch(*kernel.judged_on, kernel.judged, shape.launch()).findings) {
    if (is(finding, FindingCode::kSharedNeedsOptIn) || is(finding, FindingCode::kSharedOverOptIn))
      repair = std::move(finding);
  }
  shape.opt_in = shape.dynamic_shared;
  if (!repair) return repair;
  repair->code = code_text(FindingCode::kSharedRepaired);
  repair->severity = Severity::kWarning;
  repair->message = "the launch needed a shared-memory opt-in, which gpuprobe made";
  return repair;
}

// Setting the limit waits for the GPU to finish its work, which may take longer than the driver
// thread is given. So these two driver calls are the only ones made from a callback.
std::optional<Finding> raise_stack(const Guard& guard, Context& context, const Kernel& kernel) {
  if (!kernel.unbounded_stack || context.stack_limit_set || guard.captures > 0) return std::nullopt;
  std::size_t present = 0;
  const std::optional<Bytes> free = free_memory(guard, context);
  const Threads threads = GpuMemory(context.gpu).resident_threads().value_or(Range{}).high;
  if (!free || threads == 0 ||
      GPUPROBE_CU(cuCtxGetLimit)(&present, CU_LIMIT_STACK_SIZE) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  const Bytes guess =
      std::min(kLargestGuess, round_down(*free / kShareOfFreeMemory / threads, kKiB));
  if (guess <= static_cast<Bytes>(present) ||
      GPUPROBE_CU(cuCtxSetLimit)(CU_LIMIT_STACK_SIZE, guess) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  context.stack_limit_set = true;
  context.memory.set_stack_limit(guess);
  return Finding{
      .code = code_text(FindingCode::kStackRepaired),
      .severity = Severity::kWarning,
      .message = cat("the compiler could not size the stack, so gpuprobe raised it from ", present,
                     " to ", guess, " bytes; that is a guess"),
      .fix = "call cudaDeviceSetLimit(cudaLimitStackSize, bytes) with what the deepest call needs",
      .why = cat("it reserves ", size_text(guess * threads), ", within 1/", kShareOfFreeMemory,
                 " of the free memory")};
}

}  // namespace

std::optional<Finding> repair_launch(Guard& guard, Context& context, Function& function,
                                     LaunchShape& shape) {
  if (function.handle == nullptr) return std::nullopt;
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
