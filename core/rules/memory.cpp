#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/facts.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

constexpr Bytes kLargestStack = kRefusedStack - kKiB;
// Every card since Fermi has more memory than this for each resident thread.
constexpr Bytes kStackThatAlwaysFits = 16 * kKiB;
// The driver pads each thread's stack by up to this much.
constexpr Bytes kStackPadding = 768;
// Measured on an H100, the default stack included.
constexpr Bytes kLargestContext = 526 * kMiB;

void check_stack_reserve(const Subject& subject, Bytes stack, Judgement& judgement) {
  const Profile& gpu = subject.gpu;
  const std::optional<Bytes> reserve = stack_reserve(gpu, stack);
  const std::optional<Bytes> available = available_memory(gpu);
  if (!reserve || !available) {
    const char* what = "stack reserve: the GPU's memory is unknown";
    return stack <= kStackThatAlwaysFits ? judgement.skip(what) : judgement.doubt(what);
  }
  const Bytes threads = *reserve / stack;
  Finding finding{.code = code_text(FindingCode::kStackReserveTooLarge),
                  .message = "the kernel's stack reserves more memory than the GPU has",
                  .requested = reserve,
                  .limit = available,
                  .fix = cat("keep local arrays under ",
                             std::max(kDefaultStack, *available / threads - kStackPadding),
                             " bytes for each thread, or move them to global memory"),
                  .unit = "bytes",
                  .why = cat("the driver sets aside ", stack, " bytes for each of ", threads,
                             " resident threads, whatever the grid")};
  if (extra_stack_reserve(gpu, stack) > available) {
    judgement.refuse(Stage::kStackMemory, std::move(finding));
  } else if (extra_stack_reserve(gpu, stack + kStackPadding) > available) {
    judgement.doubt("stack reserve: it is within the driver's padding of all the memory");
  } else if (!subject.launch.block || *reserve > *available / 4) {
    finding.code = code_text(FindingCode::kLargeStackReserve);
    finding.message = cat("the kernel's stack reserves ", size_text(*reserve), " of global memory");
    finding.fix = "shrink its local arrays if the program needs that memory";
    if (*reserve > *available / 4) return judgement.warn(std::move(finding));
    judgement.note(std::move(finding));
  }
}

}  // namespace

std::optional<Bytes> stack_reserve(const Profile& gpu, Bytes stack) {
  if (!gpu.multiprocessors || !gpu.max_threads_per_multiprocessor) return std::nullopt;
  // A green context has a share of the multiprocessors, and still reserves for all of them.
  const auto whole = gpu.attributes.find(kWholeDeviceMultiprocessors);
  const Count multiprocessors =
      std::max(*gpu.multiprocessors, whole == gpu.attributes.end() ? 0 : whole->second);
  return saturating_multiply(
      stack, saturating_multiply(multiprocessors, *gpu.max_threads_per_multiprocessor));
}

std::optional<Bytes> extra_stack_reserve(const Profile& gpu, Bytes stack) {
  return stack_reserve(gpu, std::max<Bytes>(0, stack - kDefaultStack));
}

std::optional<Bytes> available_memory(const Profile& gpu) {
  if (gpu.free_memory || !gpu.global_memory) return gpu.free_memory;
  // nvidia-smi's total includes what the driver keeps for itself.
  const auto kept = gpu.attributes.find("reserved_memory");
  const Bytes reserved =
      kept == gpu.attributes.end() ? 0 : std::clamp<Bytes>(kept->second, 0, *gpu.global_memory);
  return std::max<Bytes>(0, *gpu.global_memory - reserved - kLargestContext);
}

void check_parameters(const Subject& subject, Judgement& judgement) {
  constexpr Bytes kSmallLimit = 4096;
  constexpr Bytes kLargeLimit = 32764;
  const Profile& gpu = subject.gpu;
  const Bytes size = subject.kernel.parameter_bytes.value_or(0);
  if (size <= kSmallLimit) return;
  if (!subject.sm) judgement.doubt("parameter size: the GPU's architecture is unknown");
  const bool old_gpu = gpu.compute_capability && gpu.compute_capability->major < 7;
  const bool old_driver = gpu.cuda_version.value_or(kUnbounded) < 12010;
  const Bytes limit = old_gpu || old_driver ? kSmallLimit : kLargeLimit;
  if (size <= limit) {
    if (!gpu.cuda_version) judgement.skip("driver: parameters over 4096 bytes need CUDA 12.1");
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
  if (!subject.launch.global_memory) return;
  const Bytes stack = subject.kernel.stack.value_or(0);
  const std::optional<Bytes> available = available_memory(subject.gpu);
  const std::optional<Bytes> reserve =
      stack > kDefaultStack ? extra_stack_reserve(subject.gpu, stack + kStackPadding) : 0;
  if (!available) return judgement.doubt("global memory: the GPU's memory is unknown");
  const Bytes limit = std::max<Bytes>(0, *available - reserve.value_or(0));
  if (*subject.launch.global_memory <= limit) {
    if (!reserve) judgement.doubt("global memory: the stack's reserve is unknown");
    return;
  }
  judgement.refuse(
      Stage::kAccepted,
      {.code = code_text(FindingCode::kGlobalMemoryTooLarge),
       .message = "the program allocates more global memory than the GPU has room for",
       .requested = subject.launch.global_memory,
       .limit = limit,
       .fix = cat("allocate at most ", limit, " bytes, and check what cudaMalloc returns"),
       .unit = "bytes",
       .why = cat(size_text(*available),
                  subject.gpu.free_memory ? " is free" : " is left by a context",
                  reserve > 0 ? cat(", and the stack reserves ", size_text(*reserve)) : "")});
}

}  // namespace gpuprobe
