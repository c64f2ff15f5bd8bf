#include "run/guard/memory.hpp"

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/check.hpp"
#include "cuda/driver.hpp"
#include "run/guard/failures.hpp"
#include "run/ledger/libraries.hpp"

namespace gpuprobe {
namespace {

void check_against_card(Guard& guard, const Context& context, std::string_view call, Bytes bytes) {
  const Kernel kernel{.stack = context.largest_stack};
  const Launch launch{.global_memory = context.allocated};
  for (Finding& finding : check_launch(*context.as, kernel, launch, {.describe = false}).findings) {
    if (finding.code != "global-memory/too-large") continue;
    finding.message = cat("an allocation of ", bytes, " bytes would fail on this card");
    finding.why += cat(", and the program already holds ", size_text(context.allocated - bytes));
    guard.journal.report({.finding = std::move(finding),
                          .subject = std::string(call),
                          .library = calling_library(),
                          .gpu = context.as->name});
  }
}

void report_failure(Guard& guard, Context& context, std::string_view call, Bytes bytes) {
  context.failed_allocation = {std::string(call), bytes, context.now()};
  Repeats::forget_all();
  // A warning, since allocators free their caches and try again.
  guard.journal.report(
      {.finding = {.code = "global-memory/allocation-failed",
                   .severity = Severity::kWarning,
                   .message = cat("an allocation of ", size_text(bytes), " failed"),
                   .requested = bytes,
                   .limit = guard.captures == 0 ? free_memory() : std::nullopt,
                   .fix = cat("allocate less, and check what ", call, " returns"),
                   .unit = "bytes"},
       .subject = std::string(call),
       .library = calling_library(),
       .gpu = context.gpu.name});
}

}  // namespace

std::optional<Bytes> free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  if (GPUPROBE_CU(cuMemGetInfo)(&free, &total) != CUDA_SUCCESS) return std::nullopt;
  return free;
}

void after_allocation(Guard& guard, const cupti::Call& call, CallState& state, Bytes bytes,
                      std::uint64_t key) {
  const auto& watched = guard.watch(call);
  if (!watched) return;
  Context& context = watched->context;
  if (*call.result == CUDA_ERROR_OUT_OF_MEMORY) {
    state.failure_reported = true;
    report_failure(guard, context, called_name(call, state), bytes);
  }
  if (!call.succeeded()) return;
  if (context.failed_allocation && bytes >= context.failed_allocation->bytes) {
    context.failed_allocation->made_up_for = true;
  }
  if (!context.as) return;
  context.allocated += bytes - std::exchange(context.allocations[key], bytes);
  check_against_card(guard, context, called_name(call, state), bytes);
}

void after_free(Guard& guard, const cupti::Call& call, std::uint64_t key) {
  if (!guard.settings.as || !call.succeeded()) return;
  for (const auto& [handle, watched] : guard.contexts) {
    if (!watched) continue;
    const auto freed = watched->context.allocations.extract(key);
    if (freed) watched->context.allocated -= freed.mapped();
  }
}

}  // namespace gpuprobe
