#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

// The largest block that registers allow, if that is known.
std::optional<Threads> register_limit(const Subject& subject) {
  const Kernel& kernel = subject.kernel;
  if (subject.sm && kernel.registers) return subject.sm->max_threads(*kernel.registers);
  // On an architecture that we do not know, the driver's own figure still holds.
  return kernel.image == ImageKind::kDescribed ? kernel.max_threads : std::nullopt;
}

std::string fix_for(const Subject& subject, Threads block) {
  const std::string smaller =
      cat("use a ", to_text(fitted_block(subject)), " block; grow the grid to cover the same work");
  if (block > kMaxThreadsPerBlock) return smaller;
  return cat(smaller, " (or compile with __launch_bounds__(", block, "))");
}

}  // namespace

void check_registers(const Subject& subject, Judgement& judgement) {
  const Kernel& kernel = subject.kernel;
  const Registers most = subject.gpu.max_registers_per_thread.value_or(kUnbounded);
  if (kernel.registers.value_or(0) > most) {
    return judgement.refuse(Stage::kRegisters,
                            {.code = code_text(FindingCode::kRegistersPerThread),
                             .message = "the kernel uses more registers than a thread can have",
                             .requested = kernel.registers,
                             .limit = most,
                             .fix = cat("compile for this GPU, or with -maxrregcount=", most),
                             .unit = "registers"});
  }
  if (!subject.launch.block) return;
  const Threads block = volume(*subject.launch.block);
  const std::optional<Threads> limit = register_limit(subject);
  if (!limit) {
    if (!subject.sm) return judgement.doubt("registers: the GPU's architecture is unknown");
    if (block <= safe_block_limit(*subject.sm, kernel)) return;
    return judgement.doubt("registers: the kernel's register count is unknown");
  }
  const Threads other_limit = std::min(subject.gpu.max_threads_per_block.value_or(kUnbounded),
                                       kernel.launch_bounds.value_or(kUnbounded));
  // A limit that another rule has already reported is not reported twice.
  if (block <= *limit || other_limit <= *limit) return;
  judgement.refuse(
      Stage::kRegisters,
      {.code = code_text(FindingCode::kRegistersPerBlock),
       .message = "block has more threads than this kernel allows",
       .requested = block,
       .limit = limit,
       .fix = fix_for(subject, block),
       .unit = "threads",
       .why = kernel.registers ? cat("the kernel uses ", *kernel.registers, " registers per thread")
                               : ""});
}

}  // namespace gpuprobe
