#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/toolkit.hpp"
#include "core/rules/memory_account.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

// Every card since Fermi has more memory than this for each resident thread.
constexpr Bytes kStackThatAlwaysFits = 16 * kKiB;
// Every card that is still in use has room for this much beside a context.
constexpr Bytes kMemoryThatAlwaysFits = 256 * kMiB;

std::string range_text(Range range) {
  const std::string low = size_text(range.low);
  const std::string high = size_text(range.high);
  return low == high ? low : cat(low, " to ", high);
}

void check_stack_reserve(const Subject& subject, Bytes stack, Judgement& judgement) {
  const GpuMemory gpu(subject.gpu);
  if (!gpu.resident_threads() || !gpu.available()) {
    const char* what = "stack reserve: the GPU's memory is unknown";
    return stack <= kStackThatAlwaysFits ? judgement.skip(what) : judgement.doubt(what);
  }
  const Verdict verdict = gpu.fits(ProgramMemory{.stack = stack});
  if (verdict == Verdict::kUnknown) {
    return judgement.doubt("stack reserve: it may take more memory than the GPU has free");
  }
  const Range threads = *gpu.resident_threads();
  const Range available = *gpu.available();
  const Bytes reserve = saturating_multiply(stack, threads.low);
  const bool large = reserve > available.high / 4;
  if (verdict == Verdict::kOk && !large && subject.launch.block) return;

  const Bytes spare = std::max<Bytes>(0, available.low - kUnusableMemory - kMemoryPage);
  const Bytes largest = kDefaultStack + round_down(spare / threads.high, kStackAlignment);
  Finding finding{.code = code_text(FindingCode::kStackReserveTooLarge),
                  .message = "the kernel's stack reserves more memory than the GPU has",
                  .requested = reserve,
                  .limit = available.high,
                  .fix = cat("keep local arrays under ", largest,
                             " bytes for each thread, or move them to global memory"),
                  .unit = "bytes",
                  .why = cat("the driver sets aside ", stack, " bytes for each of ", threads.low,
                             " resident threads, whatever the grid")};
  if (verdict == Verdict::kFails) return judgement.refuse(Stage::kStackMemory, std::move(finding));
  finding.code = code_text(FindingCode::kLargeStackReserve);
  finding.message = cat("the kernel's stack reserves ", size_text(reserve), " of global memory");
  finding.fix = "shrink its local arrays if the program needs that memory";
  large ? judgement.warn(std::move(finding)) : judgement.note(std::move(finding));
}

// "7.1 GiB is free; a stack of 16416 bytes reserves 1.0 GiB; module globals take 22 MiB".
std::string account_text(const Profile& profile, const GpuMemory& gpu,
                         const ProgramMemory& memory) {
  std::string text = cat(range_text(gpu.available().value()),
                         profile.free_memory ? " is free" : " is left by a context");
  if (const Range reserve = gpu.stack_reserve(memory.stack.value_or(0));
      memory.stack && reserve.low > 0) {
    text += cat("; a stack of ", *memory.stack, " bytes reserves ", range_text(reserve));
  }
  if (memory.module_globals >= kMiB) {
    text += cat("; module globals take ", size_text(memory.module_globals));
  }
  if (memory.calls_malloc) {
    text += cat("; the device heap takes ", size_text(memory.heap.value_or(kDefaultHeap)));
  }
  if (memory.reclaimable >= kMiB) {
    text +=
        cat("; the program holds ", size_text(memory.reclaimable), " more that it may not need");
  }
  if (const Bytes library = gpu.device_library(memory); library > 0) {
    text +=
        cat("; ", memory.calls_malloc ? "malloc" : "printf", " takes up to ", size_text(library));
  }
  return text;
}

Finding too_much_memory(const Subject& subject, const GpuMemory& gpu, const ProgramMemory& memory) {
  const ProgramMemory held = subject.launch.memory.value_or(ProgramMemory{});
  const Bytes allocated = saturating_add(saturating_add(held.allocated, held.small_allocations),
                                         subject.launch.global_memory.value_or(0));
  Finding finding{.code = code_text(FindingCode::kGlobalMemoryTooLarge),
                  .message = "the program allocates more global memory than the GPU has room for",
                  .requested = allocated,
                  .limit = gpu.allocatable(memory).low,
                  .unit = "bytes",
                  .why = account_text(subject.gpu, gpu, memory)};
  if (finding.limit > 0) {
    finding.fix =
        cat("allocate at most ", *finding.limit, " bytes, and check what cudaMalloc returns");
    return finding;
  }
  finding.fix = "shrink the program's __device__ variables, local arrays or device heap";
  if (allocated == 0) {
    finding.message = "the program needs more global memory than the GPU has, before it allocates";
    finding.requested = gpu.needed(memory).low;
    finding.limit = gpu.available().value().high;
  }
  return finding;
}

}  // namespace

void check_parameters(const Subject& subject, Judgement& judgement) {
  constexpr Bytes kSmallLimit = 4096;
  constexpr Bytes kLargeLimit = 32764;
  const Profile& gpu = subject.gpu;
  const Bytes size = subject.kernel.parameter_bytes.value_or(0);
  if (size <= kSmallLimit) return;
  if (!subject.sm) judgement.doubt("parameter size: the GPU's architecture is unknown");
  const bool old_gpu = gpu.compute_capability && gpu.compute_capability->major < 7;
  const bool old_driver = driver_cuda_of(gpu).high < 12010;
  const Bytes limit = old_gpu || old_driver ? kSmallLimit : kLargeLimit;
  if (size <= limit) {
    if (driver_cuda_of(gpu).low < 12010)
      judgement.skip("driver: parameters over 4096 bytes need CUDA 12.1");
    return;
  }
  judgement.refuse(Stage::kArguments,
                   {.code = code_text(FindingCode::kParametersTooLarge),
                    .message = "the kernel's parameters are larger than a launch can pass",
                    .requested = size,
                    .limit = limit,
                    .fix = "pass large arguments by pointer",
                    .unit = "bytes",
                    .why = "more than 4096 bytes needs compute capability 7.0 and CUDA 12.1"});
}

void check_stack(const Subject& subject, Judgement& judgement) {
  const Kernel& kernel = subject.kernel;
  if (kernel.unbounded_stack) {
    judgement.warn({.code = code_text(FindingCode::kStackUnbounded),
                    .message = "the compiler could not size the kernel's stack",
                    .fix = "raise it with cudaDeviceSetLimit(cudaLimitStackSize, bytes)",
                    .why = "a recursive or indirect call overflows the default of 1024 bytes as an "
                           "illegal memory access"});
    judgement.skip("stack depth");
  }
  const Bytes stack = kernel.stack.value_or(0);
  if (stack >= kRefusedStack) {
    judgement.refuse(Stage::kArguments,
                     {.code = code_text(FindingCode::kStackTooLarge),
                      .message = "the kernel needs more local memory than a thread can have",
                      .requested = stack,
                      .limit = kLargestStack,
                      .fix = "move large local arrays to global memory",
                      .unit = "bytes"});
  } else if (stack > kDefaultStack) {
    if (stack > kLargestStack)
      judgement.doubt("stack: it is within 1 KiB of the limit", Stage::kArguments);
    check_stack_reserve(subject, stack, judgement);
  }
}

void check_global_memory(const Subject& subject, Judgement& judgement) {
  const Kernel& kernel = subject.kernel;
  const Launch& launch = subject.launch;
  if (!launch.global_memory && !launch.memory && kernel.module_globals <= kMemoryThatAlwaysFits) {
    return;
  }
  const ProgramMemory memory = memory_during(kernel, launch);
  const GpuMemory gpu(subject.gpu);
  if (!gpu.available()) {
    const char* what = "global memory: the GPU's memory is unknown";
    ProgramMemory without_stack = memory;
    without_stack.stack.reset();
    const bool small = !launch.global_memory && memory.stack <= kStackThatAlwaysFits &&
                       gpu.needed(without_stack).high <= kMemoryThatAlwaysFits;
    return small ? judgement.skip(what) : judgement.doubt(what);
  }
  const Range needed = gpu.needed(memory);
  const Verdict verdict = gpu.fits(needed);
  if (verdict == Verdict::kOk) return;
  if (verdict == Verdict::kUnknown && !gpu.resident_threads() && needed.high == kUnbounded) {
    return judgement.doubt("global memory: the stack's reserve is unknown");
  }
  Finding finding = too_much_memory(subject, gpu, memory);
  if (verdict == Verdict::kUnknown) {
    judgement.doubt("global memory: the program may need more than the GPU has free");
    finding.message = "the program may need more global memory than the GPU has room for";
    return judgement.note(std::move(finding));
  }
  // If all else fits, it is this kernel's stack that the driver refuses. Otherwise an allocation
  // failed before the launch, which is itself accepted.
  const bool launch_fails = gpu.fits(memory_during({}, launch)) == Verdict::kOk;
  judgement.refuse(launch_fails ? Stage::kStackMemory : Stage::kAccepted, std::move(finding));
}

}  // namespace gpuprobe
