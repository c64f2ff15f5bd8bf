// A launch and the verdict on it. launch.hpp includes this, so it stays free of the larger types.
#pragma once

#include <gpuprobe/types/alignment.hpp>

namespace gpuprobe {

// What a program holds of one GPU's memory, besides its context.
struct ProgramMemory {
  // Live allocations of over 1 MiB. One of over 2 MiB is rounded up to the driver's 2 MiB pages.
  Bytes allocated = 0;
  // The other live allocations, each rounded up to 512 bytes. They share pages.
  Bytes small_allocations = 0;
  // The __device__ variables of the modules that are loaded, rounded as allocations are.
  Bytes module_globals = 0;
  // cudaLimitStackSize, which each launch raises to its kernel's stack. Absent means 1 KiB.
  std::optional<Bytes> stack;
  // cudaLimitMallocHeapSize. Absent means 8 MiB. It is taken only if `calls_malloc` is set.
  std::optional<Bytes> heap;
  // A kernel that calls printf or assert has been launched.
  bool calls_printf = false;
  // A kernel that calls malloc has been launched.
  bool calls_malloc = false;
  // Memory that the program may do without: a caching allocator's spare blocks, managed memory, and
  // the ends of pages that other allocations may fill. It never makes a verdict fail.
  Bytes reclaimable = 0;
};
GPUPROBE_FIELDS(ProgramMemory, allocated, small_allocations, module_globals, stack, heap,
                calls_printf, calls_malloc, reclaimable)

// A sign that a program may choose its kernels or launches by the GPU that it finds.
enum class Adaptation {
  kAskedArchitecture,
  kAskedLimits,
  kCompiledAtRunTime,
  kNvidiaLibrary,
  kAskedModel
};
constexpr auto words_of(Adaptation) {
  return std::array{"asked-architecture", "asked-limits", "compiled-at-run-time", "nvidia-library",
                    "asked-model"};
}

// The GPU on which a running program made a launch.
struct SeenOn {
  // The name that the program was told.
  std::string gpu;
  // Of the GPU that really ran it.
  std::optional<ComputeCapability> compute_capability;
  std::vector<Adaptation> adapted;
};
GPUPROBE_FIELDS(SeenOn, gpu, compute_capability, adapted)

// One launch. Without a block, only what the kernel alone decides is judged.
struct Launch {
  // A mangled name, demangled name or id.
  std::string kernel;
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  Bytes dynamic_shared = 0;
  // What the program set as cudaFuncAttributeMaxDynamicSharedMemorySize.
  std::optional<Bytes> opt_in;
  std::optional<Dim3> cluster;
  bool non_portable_cluster = false;
  bool cooperative = false;
  // Global memory that the program allocates for the launch.
  std::optional<Bytes> global_memory;
  std::vector<Pointer> pointers;
  // cudaFuncAttributePreferredSharedMemoryCarveout, in percent.
  std::optional<Count> carveout;
  // What the program holds when it makes the launch. `global_memory` comes on top of it.
  std::optional<ProgramMemory> memory;
  // For a launch that was recorded, and not made up.
  std::optional<SeenOn> seen_on;
};
GPUPROBE_FIELDS(Launch, kernel, grid, block, dynamic_shared, opt_in, cluster, non_portable_cluster,
                cooperative, global_memory, pointers, carveout, memory, seen_on)

enum class Severity { kError, kWarning, kNote };
constexpr auto words_of(Severity) { return std::array{"error", "warning", "note"}; }

struct Finding {
  // "kind/detail", never renamed or reused.
  std::string code;
  Severity severity = Severity::kError;
  std::string message;
  std::optional<std::int64_t> requested;
  std::optional<std::int64_t> limit;
  std::string fix;
  // Of `requested` and `limit`.
  std::string unit;
  std::string why;
};
GPUPROBE_FIELDS(Finding, code, severity, message, requested, limit, fix, unit, why)

enum class Verdict { kUnknown, kOk, kFails };
constexpr auto words_of(Verdict) { return std::array{"unknown", "ok", "fails"}; }

struct CheckResult {
  std::string gpu;
  std::string kernel;
  Verdict verdict = Verdict::kUnknown;
  // What the launch would return.
  std::optional<std::string> cuda_error;
  std::optional<Count> blocks_per_sm;
  std::vector<Finding> findings;
  // What could not be judged.
  std::vector<std::string> unchecked;
  // The image that the driver would choose.
  std::optional<std::string> arch;
  // A refused launch with every fix applied, where launch values can mend it. It passes the check.
  std::optional<Launch> fixed;
  // The machine that the GPU is in, where it was probed.
  std::optional<std::string> node;
  // The build that a stored kernel was taken from, as "app@1a2b3c4d5e6f".
  std::optional<std::string> build;
};
GPUPROBE_FIELDS(CheckResult, gpu, kernel, verdict, cuda_error, blocks_per_sm, findings, unchecked,
                arch, fixed, node, build)

}  // namespace gpuprobe
