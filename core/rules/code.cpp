#include "core/base/text.hpp"
#include "core/kernel/target.hpp"
#include "core/rules/image.hpp"

namespace gpuprobe {
namespace {

constexpr const char* kHostCallFix =
    "mark the called function __device__; nvcc names it in warnings 20011 and 20014, which "
    "--Werror cross-execution-space-call makes errors";

// With no launch to judge, the author still needs to know which blocks would be refused.
void note_largest_block(const Subject& subject, Judgement& judgement) {
  const Kernel& kernel = subject.kernel;
  const Threads bounds = kernel.launch_bounds.value_or(kMaxThreadsPerBlock);
  const Threads by_registers = subject.sm && kernel.registers
                                   ? subject.sm->max_threads(*kernel.registers)
                                   : kMaxThreadsPerBlock;
  const Threads largest = std::min(bounds, by_registers);
  if (kernel.required_block) {
    return judgement.note(
        {.code = code_text(FindingCode::kRequiredBlock),
         .message = cat("the kernel takes only ", to_text(*kernel.required_block), " blocks"),
         .fix = "launch it with exactly that block"});
  }
  if (largest == 0 || largest >= kMaxThreadsPerBlock) return;
  const bool chosen = bounds <= by_registers;
  judgement.note({.code = code_text(chosen ? FindingCode::kLargestBlockByBounds
                                           : FindingCode::kLargestBlockByRegisters),
                  .message = cat("the kernel takes blocks of at most ", largest, " threads"),
                  .limit = largest,
                  .fix = cat("launch it with at most ", largest, " threads"),
                  .unit = "threads",
                  .why = chosen
                             ? "its launch bounds say so"
                             : cat("it uses ", kernel.registers.value(), " registers per thread")});
}

}  // namespace

// A body under `#if __CUDA_ARCH__ >= 800` leaves a kernel that launches and does nothing.
void check_not_empty(const Kernel& image, Images module, const Launch& launch,
                     Judgement& judgement) {
  if (!image.empty) return;
  std::vector<std::string> working;
  for (const Kernel* other : module) {
    // The machine code of older GPUs is not decoded, so theirs may be empty too.
    const bool decoded = parse_target(other->arch).value_or(Target{}).sm >= 50;
    if (decoded && !other->empty && other->arch != image.arch) working.push_back(other->arch);
  }
  if (working.empty()) return;
  // PyTorch, cuDNN and NCCL hold thousands of these, which their host code knows not to launch.
  if (image.in_large_library && (!launch.block || launch.seen_on))
    return judgement.skip("that the library avoids its kernels that have no code for this GPU");
  sort_targets(working);
  judgement.warn({.code = code_text(FindingCode::kEmptyKernel),
                  .message = "the kernel is empty on this GPU: it launches, and does nothing",
                  .fix = "give it code for this GPU, or have the host launch another kernel here",
                  .why = cat("its ", image.arch, " image only returns; it has code for ",
                             join(working, ", "))});
}

void check_code(const Subject& subject, Judgement& judgement) {
  const Kernel& kernel = subject.kernel;
  if (!subject.launch.block) note_largest_block(subject, judgement);
  if (kernel.null_call) {
    judgement.refuse(Stage::kAccepted,
                     {.code = code_text(FindingCode::kNullCall),
                      .message = "device code calls address 0, and faults when it gets there",
                      .fix = kHostCallFix,
                      .why = cat("nvcc compiles a call to a host-only function so; it is in ",
                                 *kernel.null_call)});
  }
  if (kernel.dropped_code) {
    judgement.warn({.code = code_text(FindingCode::kDroppedCode),
                    .message = "the optimiser dropped the kernel's code, so that it never returns",
                    .fix = kHostCallFix,
                    .why = "it does so where behaviour is undefined, as in a call to a host-only "
                           "function; a -G build shows the call"});
    judgement.doubt("the kernel's code: part of it was dropped");
  }
  if (kernel.launches_graphs) {
    const char* what =
        "the launch: the kernel calls cudaGraphLaunch, so only a graph can launch it";
    subject.launch.block ? judgement.doubt(what, Stage::kDriver) : judgement.skip(what);
  }
  if (kernel.unlinked) {
    const char* what = "final resources: the device code is not linked yet";
    subject.launch.block ? judgement.doubt(what) : judgement.skip(what);
  }
}

}  // namespace gpuprobe
