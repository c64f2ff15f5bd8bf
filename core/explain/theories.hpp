#pragma once

#include <string_view>

// The ways in which a CUDA program fails. Errors and signs point at these.
namespace gpuprobe {

struct Theory {
  std::string_view kind;
  std::string_view message;
  std::string_view fix;
};

namespace theory {

inline constexpr Theory kSharedOptIn{
    "shared-memory", "the launch asks for more shared memory than it opted into or the GPU has",
    "above 48 KiB, static bytes included, set cudaFuncAttributeMaxDynamicSharedMemorySize "
    "(`gpuprobe run --repair` does); above the GPU's limit, use smaller tiles"};
inline constexpr Theory kSharedTooLarge{
    "shared-memory", "the kernel needs more shared memory than this GPU gives a block",
    "use smaller tiles, fewer pipeline stages or a narrower type, chosen by the GPU's own limit"};
inline constexpr Theory kStaticShared{
    "shared-memory", "the kernel declares more static shared memory than a block can have",
    "shrink the __shared__ arrays to 48 KiB, or make them dynamic and opt in"};
inline constexpr Theory kSharedOverrun{
    "shared-memory", "the kernel uses more shared memory than the launch gave it",
    "pass the size in bytes as the launch's third value, and check the indices into it"};

inline constexpr Theory kRegisters{
    "registers", "the block's threads together need more registers than the GPU gives a block",
    "use a smaller block, or compile with __launch_bounds__ or -maxrregcount; debug builds use "
    "more registers"};

inline constexpr Theory kGrid{
    "grid", "the grid is empty, or has more than 65,535 blocks in y or z",
    "skip empty inputs; use a smaller batch, or move the large dimension to x"};
inline constexpr Theory kGridTooLarge{
    "grid", "the grid has more blocks in one dimension than the GPU allows",
    "y and z hold 65,535 blocks: use a smaller batch, move the dimension to x, or loop"};
inline constexpr Theory kGridEmpty{"grid", "the grid has no blocks",
                                   "skip the launch when the input is empty"};

inline constexpr Theory kBlock{
    "block", "the block is empty, or has more threads than the GPU or the kernel's bounds allow",
    "keep to 1,024 threads in all and 64 in z, and to the kernel's __launch_bounds__"};

inline constexpr Theory kCluster{
    "cluster", "the cluster is too large, or does not divide the grid",
    "use at most 8 blocks, or allow a non-portable size; make each grid dimension a multiple of "
    "the cluster's"};

inline constexpr Theory kCooperative{
    "cooperative", "a cooperative grid has more blocks than this GPU can hold at once",
    "size the grid as cudaOccupancyMaxActiveBlocksPerMultiprocessor times this GPU's "
    "multiprocessors"};
inline constexpr Theory kNotCooperative{
    "cooperative", "the kernel synchronises the grid, but the launch or the GPU is not cooperative",
    "use cudaLaunchCooperativeKernel, on compute capability 6.0 or later"};

inline constexpr Theory kNoImage{
    "no-kernel-image", "the program holds no code for this GPU",
    "install a build that lists this GPU's compute capability, or rebuild with it (-gencode, "
    "CMAKE_CUDA_ARCHITECTURES, TORCH_CUDA_ARCH_LIST)"};

inline constexpr Theory kOldDriver{
    "driver-too-old", "the driver is older than the CUDA that the program was built with",
    "update the driver, or install a build for the CUDA version that nvidia-smi shows"};
inline constexpr Theory kNewPtx{
    "driver-too-old", "the PTX comes from a newer toolkit than the driver can compile",
    "update the driver, use the toolkit version that nvidia-smi shows, or build a cubin for this "
    "GPU"};
inline constexpr Theory kDriverMismatch{
    "driver-too-old", "libcuda and the kernel's NVIDIA module are of different versions",
    "reboot after a driver update; in a container, update the host's driver or take cuda-compat "
    "off the library path"};
inline constexpr Theory kNoDriver{
    "driver-too-old", "no working driver or GPU is visible to the program",
    "check nvidia-smi and CUDA_VISIBLE_DEVICES, and start a container with its GPUs"};

inline constexpr Theory kMisaligned{
    "alignment", "a load or store used an address that is not a multiple of its size",
    "align pointers cast to vector types, and pad arrays laid end to end in shared memory "
    "(`gpuprobe layout` gives the offsets)"};
inline constexpr Theory kPitch{"alignment", "a pitch or texture address is not aligned",
                               "allocate with cudaMallocPitch, and use the pitch that it returns"};

inline constexpr Theory kStackOverflow{
    "stack", "a thread overflowed its stack, as with recursion or a debug build",
    "raise it with cudaDeviceSetLimit(cudaLimitStackSize, bytes); `gpuprobe run --repair` tries "
    "that"};
inline constexpr Theory kStackReserve{
    "stack", "the kernel's stack, reserved for every thread the GPU can hold, does not fit",
    "shrink large local arrays or cudaLimitStackSize, or move the arrays to global memory"};

inline constexpr Theory kOutOfMemory{
    "global-memory", "the GPU has too little free memory for an allocation",
    "use a smaller batch or model, and see in nvidia-smi what else holds memory"};
inline constexpr Theory kUncheckedAllocation{
    "global-memory", "an allocation failed unnoticed, and a kernel used the null pointer",
    "check what cudaMalloc returns, and use a smaller problem; for malloc in a kernel, raise "
    "cudaLimitMallocHeapSize"};

inline constexpr Theory kParameters{
    "parameter-size", "the kernel's arguments are larger than a launch can pass",
    "pass large arguments by pointer; over 4 KiB needs compute capability 7.0 and CUDA 12.1"};

inline constexpr Theory kIndexOverflow{
    "index-overflow", "an index or size passed 2^31 and wrapped, as happens only on large inputs",
    "compute offsets in 64 bits, or split the input"};

inline constexpr Theory kWatchdog{
    "watchdog", "a kernel ran past the time limit of a GPU that drives a display",
    "split the work into shorter launches, use a GPU with no display, or lift the limit (TdrDelay "
    "on Windows, Option \"Interactive\" in X)"};

inline constexpr Theory kCompilerFault{
    "toolchain", "the compiler failed before any launch, so no launch value helps",
    "use the official build of the compiler, not a distribution's, or another version of it"};
inline constexpr Theory kUnknownTarget{
    "toolchain", "the compiler does not know this target, so no launch value helps",
    "use a toolkit that supports the GPU: a newer one for a new card (TRITON_PTXAS_PATH for "
    "Triton), an older one for a dropped card"};
inline constexpr Theory kTargetTooOld{
    "toolchain", "the code uses a feature that the compile target lacks",
    "compile for a target that has it, or choose a code path without it on this GPU"};
inline constexpr Theory kMixedToolkits{
    "toolchain", "parts of the toolchain are missing or of versions that do not match",
    "take the compiler, its libraries and the host compiler from one supported set"};
inline constexpr Theory kMissingLibrary{
    "toolchain", "a CUDA library of the version that the program was built for is not on its path",
    "install that CUDA's libraries and add them to LD_LIBRARY_PATH, or a build for the CUDA that "
    "you have"};
inline constexpr Theory kBuiltWithoutCuda{
    "toolchain", "this build of the program has no CUDA in it",
    "install its CUDA build; the default package is often for the CPU alone"};
inline constexpr Theory kMiscompiled{
    "toolchain", "the compiler generated wrong code",
    "try another optimisation level or compiler version, and clear its cache"};

inline constexpr Theory kOutOfBounds{
    "program-bug", "a kernel used an index out of range, or a freed, host or uninitialised pointer",
    "find the access with compute-sanitizer, in a build with -lineinfo"};
inline constexpr Theory kAssertion{
    "program-bug", "an assertion failed in a kernel, often on an index or label out of range",
    "check the input against the asserted condition; CUDA_LAUNCH_BLOCKING=1 shows the call"};
inline constexpr Theory kHostOnlyCall{
    "program-bug", "device code calls a host-only function, which nvcc turns into a null call",
    "mark the function __host__ __device__; --Werror cross-execution-space-call makes nvcc's "
    "warnings 20011 and 20014 errors"};
inline constexpr Theory kRace{
    "program-bug", "threads race on memory, or do not all reach a barrier",
    "find it with compute-sanitizer --tool racecheck and --tool synccheck"};
inline constexpr Theory kBadArgument{
    "program-bug", "a call was given a wrong pointer, size or handle",
    "check the failing call's arguments, and that they belong to the current device"};
inline constexpr Theory kWrongArguments{
    "program-bug", "the launch passes arguments of another number or size than the kernel takes",
    "give every scalar its exact type, such as numpy.int32"};
inline constexpr Theory kCapture{
    "program-bug", "the program made a call that graph capture forbids",
    "move allocations, synchronisation and the default stream out of the capture"};

}  // namespace theory
}  // namespace gpuprobe
