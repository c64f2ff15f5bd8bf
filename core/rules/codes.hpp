#pragma once

#include <gpuprobe/types/check.hpp>
#include <span>

// Finding codes. `Finding::code` is their text, "kind/detail", which is for users and their
// programs: it is never renamed or reused. Our own code uses the two enums.
namespace gpuprobe {

// name, text, and what someone who did not write the kernel can do about a finding of this kind.
// clang-format off
#define GPUPROBE_KINDS(ROW) \
  ROW(kGrid, "grid", "") \
  ROW(kBlock, "block", "if the block follows a size that you choose, such as channels, lower it") \
  ROW(kRegisters, "registers", "use a release build, or a build for this GPU") \
  ROW(kSharedMemory, "shared-memory", "choose a smaller tile, head or hidden size if there is a setting, or a build for this GPU") \
  ROW(kCluster, "cluster", "") \
  ROW(kCooperative, "cooperative", "") \
  ROW(kGlobalMemory, "global-memory", "use a smaller batch or model, or close what else uses the GPU") \
  ROW(kStack, "stack", "use a release build, and free GPU memory") \
  ROW(kParameterSize, "parameter-size", "") \
  ROW(kNoKernelImage, "no-kernel-image", "install a build that supports this GPU") \
  ROW(kDriverTooOld, "driver-too-old", "update the driver, or install a build for an older CUDA") \
  ROW(kAlignment, "alignment", "pass a fresh, contiguous copy in place of a slice or view") \
  ROW(kWatchdog, "watchdog", "use a smaller input, or a GPU that drives no display") \
  ROW(kProgramBug, "program-bug", "") \
  ROW(kIndexOverflow, "index-overflow", "") \
  ROW(kToolchain, "toolchain", "") \
  ROW(kMachine, "machine", "")

constexpr const char* kUseRepair = "run it with `gpuprobe run --repair`";

// name, text, title, and a workaround where the kind's does not suit. The title is SARIF's and
// the manual's: tests/rules/codes_test.cpp writes the table of docs/findings.md from these rows.
// A code that begins with KIND takes the kind of the driver's error.
#define GPUPROBE_CODES(ROW) \
  ROW(kGridEmpty, "grid/empty", "A dimension of the grid is 0", "an input is empty: look for a tensor or batch with a dimension of 0") \
  ROW(kGridTooLarge, "grid/too-large", "A dimension of the grid is over the GPU's limit, which is 65,535 for y and z", "use a smaller batch or input") \
  ROW(kBlockEmpty, "block/empty", "A dimension of the block is 0", "an input is empty: look for a tensor with a dimension of 0") \
  ROW(kTooManyThreads, "block/too-many-threads", "The block has more than 1,024 threads") \
  ROW(kBlockDimensionTooLarge, "block/dimension-too-large", "A dimension of the block is over the GPU's limit, which is 64 for z") \
  ROW(kBlockOverLaunchBounds, "block/over-launch-bounds", "The block is larger than the kernel's launch bounds") \
  ROW(kBlockNotRequiredSize, "block/not-the-required-size", "The kernel was compiled for a block of another shape") \
  ROW(kRequiredBlock, "block/required-size", "The kernel takes blocks of only one shape") \
  ROW(kLargestBlockByBounds, "block/largest-block", "The kernel's launch bounds allow fewer than 1,024 threads") \
  ROW(kLargestBlockByRegisters, "registers/largest-block", "The kernel's registers allow fewer than 1,024 threads") \
  ROW(kRegistersPerBlock, "registers/block-too-large", "The block's registers do not fit in a multiprocessor") \
  ROW(kRegistersPerThread, "registers/too-many-per-thread", "The kernel uses more registers than a thread can have") \
  ROW(kSharedNeedsOptIn, "shared-memory/needs-opt-in", "The launch uses over 48 KiB of shared memory, the static part included, without opting in", kUseRepair) \
  ROW(kSharedOverOptIn, "shared-memory/over-opt-in", "The launch uses more shared memory than the program opted into", kUseRepair) \
  ROW(kSharedTooLarge, "shared-memory/too-large", "The launch needs more shared memory than the GPU can give a block") \
  ROW(kStaticSharedTooLarge, "shared-memory/static-too-large", "The kernel declares more static shared memory than a block can have") \
  ROW(kOptInRefused, "shared-memory/opt-in-refused", "The GPU refuses the program's shared memory opt-in") \
  ROW(kSharedRepaired, "shared-memory/repaired", "`run --repair` made an opt-in that the launch needed", "") \
  ROW(kClusterEmpty, "cluster/empty", "A dimension of the cluster is 0, though not all three, which would mean no cluster") \
  ROW(kClusterUnsupported, "cluster/unsupported", "The GPU is too old for clusters") \
  ROW(kClusterRequired, "cluster/required", "The kernel must be launched in clusters") \
  ROW(kClusterNotRequiredSize, "cluster/not-the-required-size", "The kernel was compiled for a cluster of another shape") \
  ROW(kClusterOverLaunchBounds, "cluster/over-launch-bounds", "The cluster is larger than the kernel's launch bounds") \
  ROW(kGridNotWholeClusters, "cluster/grid-not-divisible", "The grid is not made of whole clusters") \
  ROW(kClusterNotPortable, "cluster/not-portable", "The cluster has more than 8 blocks, without the opt-in") \
  ROW(kClusterTooLarge, "cluster/too-large", "The cluster is larger than the GPU or the context holds") \
  ROW(kCooperativeUnsupported, "cooperative/unsupported", "The GPU is too old for cooperative launches") \
  ROW(kCooperativeGridTooLarge, "cooperative/grid-too-large", "The grid has more blocks than can be resident at once") \
  ROW(kCooperativeDeviceRuntime, "cooperative/device-runtime", "The kernel launches kernels or makes other CUDA calls, so it cannot be cooperative") \
  ROW(kGlobalMemoryTooLarge, "global-memory/too-large", "The program's memory does not fit on the GPU") \
  ROW(kAllocationFailed, "global-memory/allocation-failed", "An allocation failed during `run`") \
  ROW(kUncheckedAllocation, "global-memory/unchecked-allocation", "A kernel faulted after an allocation had failed") \
  ROW(kStackTooLarge, "stack/too-large", "A thread's stack is 512 KiB or more") \
  ROW(kStackReserveTooLarge, "stack/reserve-too-large", "The stack, reserved for every resident thread, is more than the GPU's memory") \
  ROW(kLargeStackReserve, "stack/large-reserve", "The stack reserves much memory: a note, or a warning above a quarter of the GPU's") \
  ROW(kStackUnbounded, "stack/unbounded", "The stack has no known size, because of recursion or an indirect call", kUseRepair) \
  ROW(kStackOverflow, "stack/overflow", "A kernel whose stack has no known size faulted during `run`", kUseRepair) \
  ROW(kStackRepaired, "stack/repaired", "`run --repair` raised the limit on the stack", "") \
  ROW(kParametersTooLarge, "parameter-size/too-large", "The parameters take over 4,096 bytes, or over 32,764 from compute capability 7.0 and CUDA 12.1") \
  ROW(kNotBuilt, "no-kernel-image/not-built", "No cubin or PTX of the kernel runs on the GPU") \
  ROW(kLeftOut, "no-kernel-image/left-out", "The image that the GPU loads lacks the kernel") \
  ROW(kDriverOlderThanToolkit, "driver-too-old/toolkit", "The driver is older than the toolkit that built the code") \
  ROW(kDriverOlderThanPtx, "driver-too-old/ptx", "The driver is older than the PTX that it must compile") \
  ROW(kDriverCannotUnpack, "driver-too-old/compression", "The image was built with a `--compress-mode` that needs the driver of CUDA 12.4") \
  ROW(kDriverOlderThanGpu, "driver-too-old/gpu", "The driver is older than the GPU's architecture") \
  ROW(kPointerMisaligned, "alignment/pointer", "A pointer is not a multiple of its element's alignment") \
  ROW(kPitchMisaligned, "alignment/pitch", "A pitch is not a multiple of its element's alignment") \
  ROW(kTextureMisaligned, "alignment/texture", "A texture's address is not a multiple of the GPU's texture alignment") \
  ROW(kTexturePitchMisaligned, "alignment/texture-pitch", "A texture's pitch is not a multiple of the GPU's pitch alignment") \
  ROW(kAccessMisaligned, "alignment/kernel-access", "The kernel's code needs a stricter alignment of this argument") \
  ROW(kSharedOffsetMisaligned, "alignment/shared-offset", "An array in dynamic shared memory is misaligned") \
  ROW(kSharedOverlap, "alignment/shared-overlap", "Two arrays in dynamic shared memory overlap") \
  ROW(kNearWatchdog, "watchdog/near-limit", "A kernel nears the time limit of a GPU that drives a display") \
  ROW(kNullCall, "program-bug/null-call", "Device code calls address 0, as nvcc compiles a call to host-only code") \
  ROW(kDroppedCode, "program-bug/dropped-code", "The optimiser dropped the kernel's code, so that it never returns") \
  ROW(kEmptyKernel, "program-bug/empty-kernel", "The kernel is empty for this GPU, though it has code for another") \
  ROW(kTooManyFindings, "program-bug/too-many-findings", "`run` only counts further findings") \
  ROW(kFault, "KIND/fault", "The GPU reported a fault during `run`") \
  ROW(kLaunchRefused, "KIND/launch-refused", "The driver refused a launch that no rule explains") \
  ROW(kProgramRefused, "KIND/program-refused", "In a dry run, the program itself refused to go on because of a limit of the GPU") \
  ROW(kFailedCall, "KIND/failed-call", "The driver refused a call other than a launch")
// clang-format on

#define GPUPROBE_ENUMERATOR(name, ...) name,
enum class FindingKind { GPUPROBE_KINDS(GPUPROBE_ENUMERATOR) };
enum class FindingCode { GPUPROBE_CODES(GPUPROBE_ENUMERATOR) };
#undef GPUPROBE_ENUMERATOR

#define GPUPROBE_TEXT(name, text, ...) text,
constexpr auto words_of(FindingKind) { return std::array{GPUPROBE_KINDS(GPUPROBE_TEXT)}; }
#undef GPUPROBE_TEXT

struct CodeRow {
  FindingCode code;
  std::string_view text;
  std::string_view title;
  const char* workaround = nullptr;
};
std::span<const CodeRow> code_table();

// The value for `Finding::code`. The second form is for a code that begins with KIND.
std::string code_text(FindingCode code);
std::string code_text(FindingCode code, std::string_view kind);

// These find nothing for text that this version does not know, as from a newer daemon.
const CodeRow* find_code(std::string_view text);
std::optional<FindingKind> find_kind(std::string_view code_or_kind);

bool is(const Finding& finding, FindingCode code);
inline bool is(const Finding& finding, FindingKind kind) { return find_kind(finding.code) == kind; }
inline bool is_largest_block(const Finding& finding) {
  return is(finding, FindingCode::kLargestBlockByBounds) ||
         is(finding, FindingCode::kLargestBlockByRegisters);
}

// What someone who did not write the kernel can do about a finding. Empty if nothing.
std::string user_workaround(const Finding& finding);

}  // namespace gpuprobe
