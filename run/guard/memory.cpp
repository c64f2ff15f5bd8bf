#include "run/guard/memory.hpp"

#include "core/base/text.hpp"
#include "core/rules/check.hpp"
#include "core/rules/codes.hpp"
#include "cuda/driver.hpp"
#include "run/guard/driver_thread.hpp"
#include "run/guard/failures.hpp"
#include "run/guard/nvml_watch.hpp"
#include "run/guard/other_card.hpp"
#include "run/ledger/libraries.hpp"

namespace gpuprobe {
namespace {

// As `check` words it. What the rules cannot decide is a warning here.
void report_memory_of_card(Guard& guard, const Profile& card, const ProgramMemory& needed,
                           std::string_view subject) {
  Launch launch;
  launch.memory = needed;
  for (Finding& finding : check_launch(card, {}, launch, {.describe = false}).findings) {
    if (!is(finding, FindingKind::kGlobalMemory)) continue;
    if (finding.severity != Severity::kError) {
      finding.severity = Severity::kWarning;
      ProgramMemory least = needed;
      least.reclaimable = 0;
      if (nvml_told_memory()) {
        finding.fix =
            cat("the program may allocate less where NVML shows less; ", dry_run_advice(card));
        guard.journal.undecided(cat("NVML or nvidia-smi told the program the real GPU's memory; ",
                                    dry_run_advice(card)));
      } else if (guard.card_memory.value().fits(least) == Verdict::kOk) {
        finding.fix = cat("a caching allocator or managed memory may get by with less; ",
                          dry_run_advice(card));
      }
    }
    guard.journal.report({.finding = std::move(finding),
                          .subject = std::string(subject),
                          .library = calling_library(),
                          .gpu = card.name});
  }
}

void report_failure(Guard& guard, Context& context, std::string_view call, Bytes bytes) {
  context.failed_allocation = {std::string(call), bytes, context.now()};
  Repeats::forget_all();
  // A warning, since allocators free their caches and try again.
  guard.journal.report(
      {.finding = {.code = code_text(FindingCode::kAllocationFailed),
                   .severity = Severity::kWarning,
                   .message = cat("an allocation of ", size_text(bytes), " failed"),
                   .requested = bytes,
                   .limit = free_memory(guard, context),
                   .fix = cat("allocate less, and check what ", call, " returns"),
                   .unit = "bytes"},
       .subject = std::string(call),
       .library = calling_library(),
       .gpu = context.gpu.name});
}

Context* context_on(Guard& guard, CUdevice device) {
  for (const auto& [handle, context] : guard.contexts) {
    if (context && context->gpu.index == device) return context.get();
  }
  return nullptr;
}

}  // namespace

std::optional<Bytes> free_memory(const Guard& guard, const Context& context) {
  if (guard.captures > 0) return std::nullopt;
  const auto ask = []() -> std::optional<Bytes> {
    std::size_t free = 0;
    std::size_t total = 0;
    if (GPUPROBE_CU(cuMemGetInfo)(&free, &total) != CUDA_SUCCESS) return std::nullopt;
    return free;
  };
  return ask_driver(context.handle, ask).value_or(std::nullopt);
}

void memory_grew(Guard& guard, Context& context, const ProgramMemory& needed,
                 std::string_view subject) {
  guard.journal.note_memory(needed);
  if (!guard.card_memory || !guard.card_memory->available()) return;
  // Only the step that crosses a line is reported, and not each one after it.
  const Verdict verdict = guard.card_memory->fits(needed);
  const Verdict worst = context.worst_memory_verdict;
  if (verdict == Verdict::kOk || verdict == worst || worst == Verdict::kFails) return;
  context.worst_memory_verdict = verdict;
  report_memory_of_card(guard, context.as.value(), needed, subject);
}

void after_allocation(Guard& guard, const cupti::Call& call, CallState& state,
                      const AllocationCall& allocation) {
  Context* context = guard.context_of(call).get();
  if (allocation.device && (context == nullptr || context->gpu.index != *allocation.device)) {
    if (Context* owner = context_on(guard, *allocation.device)) context = owner;
  }
  if (context == nullptr) return;
  const Bytes bytes = allocation.bytes;
  if (*call.result == CUDA_ERROR_OUT_OF_MEMORY) {
    state.failure_reported = true;
    report_failure(guard, *context, called_name(call, state), bytes);
  }
  if (!call.succeeded()) return;
  if (context->failed_allocation && bytes >= context->failed_allocation->bytes) {
    context->failed_allocation->made_up_for = true;
  }
  MemoryLedger& ledger = context->memory;
  if (guard.asked.has(kMemoryTopic) && !std::exchange(context->allocated_after_asking, true)) {
    const ProgramMemory& held = ledger.held();
    guard.journal.add_event({.allocated_before_asking = held.allocated + held.small_allocations});
  }
  // NVML tells the real GPU's memory even under --as, and the size may have followed from that.
  AllocationKind kind = nvml_told_memory() ? AllocationKind::kOptional : allocation.kind;
  const bool cached = kind == AllocationKind::kPlain && caches_allocations(calling_library());
  if (cached) kind = AllocationKind::kCached;
  const ProgramMemory needed = ledger.held_with(bytes, kind);
  ledger.allocate(*allocation.key, bytes, kind);
  memory_grew(guard, *context, cached ? needed : ledger.held(), called_name(call, state));
}

}  // namespace gpuprobe
