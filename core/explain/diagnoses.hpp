#pragma once

#include <string_view>

#include "core/rules/codes.hpp"

// The ways in which a CUDA program fails. CUDA's errors and the symptoms in a log point at these.
namespace gpuprobe {

// The source of a table's row that no document was opened for.
constexpr std::string_view kModelLabelled = "model-labelled";

struct Diagnosis {
  FindingKind kind;
  std::string_view message;
  // For any program. frameworks.cpp has the fixes for particular ones.
  std::string_view fix;
  // For a refusal of the GPU: the oldest architecture that has what the program needs.
  int needs_sm = 0;

  std::string_view kind_text() const { return words_of(kind)[static_cast<std::size_t>(kind)]; }
};

namespace diagnosis {

using Kind = FindingKind;

inline constexpr Diagnosis kSharedOptIn{
    Kind::kSharedMemory, "the launch asks for more shared memory than it opted into or the GPU has",
    "above 48 KiB, static bytes included, set cudaFuncAttributeMaxDynamicSharedMemorySize "
    "(`gpuprobe run --repair` does); above the GPU's limit, use smaller tiles"};
inline constexpr Diagnosis kSharedTooLarge{
    Kind::kSharedMemory, "the kernel needs more shared memory than this GPU gives a block",
    "use smaller tiles, fewer pipeline stages or a narrower type, chosen by the GPU's own limit"};
inline constexpr Diagnosis kStaticShared{
    Kind::kSharedMemory, "the kernel declares more static shared memory than a block can have",
    "shrink the __shared__ arrays to 48 KiB, or make them dynamic and opt in"};
inline constexpr Diagnosis kSharedOverrun{
    Kind::kSharedMemory, "the kernel uses more shared memory than the launch gave it",
    "pass the size in bytes as the launch's third value, and check the indices into it"};

inline constexpr Diagnosis kRegisters{
    Kind::kRegisters, "the block's threads together need more registers than the GPU gives a block",
    "use a smaller block, or compile with __launch_bounds__ or -maxrregcount; debug builds use "
    "more registers"};

inline constexpr Diagnosis kGrid{
    Kind::kGrid, "the grid is empty, or has more than 65,535 blocks in y or z",
    "skip empty inputs; use a smaller batch, or move the large dimension to x"};
inline constexpr Diagnosis kGridTooLarge{
    Kind::kGrid, "the grid has more blocks in one dimension than the GPU allows",
    "y and z hold 65,535 blocks: use a smaller batch, move the dimension to x, or loop"};
inline constexpr Diagnosis kGridEmpty{Kind::kGrid, "the grid has no blocks",
                                      "skip the launch when the input is empty"};

inline constexpr Diagnosis kBlock{
    Kind::kBlock,
    "the block is empty, or has more threads than the GPU or the kernel's bounds allow",
    "keep to 1,024 threads in all and 64 in z, and to the kernel's __launch_bounds__"};

inline constexpr Diagnosis kCluster{
    Kind::kCluster, "the cluster is too large, or does not divide the grid",
    "use at most 8 blocks, or allow a non-portable size; make each grid dimension a multiple of "
    "the cluster's"};

inline constexpr Diagnosis kCooperative{
    Kind::kCooperative, "a cooperative grid has more blocks than this GPU can hold at once",
    "size the grid as cudaOccupancyMaxActiveBlocksPerMultiprocessor times this GPU's "
    "multiprocessors"};
inline constexpr Diagnosis kNotCooperative{
    Kind::kCooperative,
    "the kernel synchronises the grid, but the launch or the GPU is not cooperative",
    "use cudaLaunchCooperativeKernel, on compute capability 6.0 or later"};

inline constexpr Diagnosis kNoImage{
    Kind::kNoKernelImage, "the program holds no code for this GPU",
    "install a build that lists this GPU's compute capability, or rebuild with it (-gencode, "
    "CMAKE_CUDA_ARCHITECTURES, TORCH_CUDA_ARCH_LIST)"};
inline constexpr Diagnosis kTorchLacksGpu{Kind::kNoKernelImage,
                                          "this build of PyTorch holds no code for this GPU",
                                          "install a PyTorch wheel that covers the GPU"};
inline constexpr Diagnosis kBuildOlderThanGpu{
    Kind::kNoKernelImage,
    "the framework's CUDA libraries have no working kernels for this GPU, most often because they "
    "are older than it",
    "install a build of the framework for a CUDA that knows the GPU, and rebuild its extensions"};
inline constexpr Diagnosis kEngineForOtherGpu{
    Kind::kNoKernelImage, "the TensorRT engine was built on another kind of GPU",
    "delete the engine and its cache, and build it again on this GPU"};
inline constexpr Diagnosis kNoAttentionKernel{
    Kind::kNoKernelImage,
    "none of the attention kernels that the program allows suits this GPU, type and head size",
    "read the reasons printed with it; use float16 in place of bfloat16 or float32, or allow plain "
    "(math) attention"};
inline constexpr Diagnosis kUnsupportedType{
    Kind::kNoKernelImage, "the library has no kernel for this data type or shape on this GPU",
    "use float16 or float32 in place of bfloat16, int8 or fp8; on a recent GPU, upgrade the "
    "framework; or run that operation on the CPU"};
inline constexpr Diagnosis kRefusedGpu{
    Kind::kNoKernelImage, "the program has no kernel for this GPU's architecture, and says so",
    "choose a plainer attention backend (sdpa), quantisation or data type, or switch off the "
    "feature that the message names; or install a release that lists this GPU"};
inline constexpr Diagnosis kNeedsAmpere{
    Kind::kNoKernelImage, "FlashAttention has kernels only for compute capability 8.0 and later",
    "use PyTorch's scaled_dot_product_attention or plain attention in its place, and uninstall "
    "flash-attn if the program picks it by itself",
    80};
inline constexpr Diagnosis kNeedsBfloat16{
    Kind::kNoKernelImage, "the program uses bfloat16, which needs compute capability 8.0",
    "use float16 or float32", 80};
inline constexpr Diagnosis kNeedsFp8{
    Kind::kNoKernelImage,
    "the program uses the e4m3 type of fp8, which needs compute capability 8.9",
    "use weights in fp8 e5m2, float16 or bfloat16, or do not compile the fp8 layers", 89};
inline constexpr Diagnosis kNeedsFastHalf{
    Kind::kNoKernelImage,
    "the program asks for float16 arithmetic, which is fast only from compute capability 7.0",
    "set compute_type to int8 or float32", 70};
inline constexpr Diagnosis kTooOldForTriton{
    Kind::kNoKernelImage, "Triton needs compute capability 7.0",
    "switch off torch.compile with TORCHDYNAMO_DISABLE=1, and any other Triton kernels", 70};
inline constexpr Diagnosis kHopperOnly{
    Kind::kNoKernelImage,
    "the kernel was written for Hopper (sm_90a), and runs on no other GPU, older or newer",
    "choose another kernel, such as FlashAttention 2 or PyTorch's own attention, or a release that "
    "knows this GPU; rebuilding the Hopper kernel does not help"};
inline constexpr Diagnosis kNeedsTargetSuffix{
    Kind::kNoKernelImage,
    "the kernel uses instructions that need a target with the suffix a, and was built without it",
    "rebuild for the GPU's own target with that suffix, such as sm_90a"};
inline constexpr Diagnosis kGarbageSize{
    Kind::kNoKernelImage,
    "no real input needs so much memory, so the size probably came from a kernel that never ran "
    "because it was not built for this GPU",
    "delete the extension's build folder, and rebuild it on this GPU"};

inline constexpr Diagnosis kOldDriver{
    Kind::kDriverTooOld, "the driver is older than the CUDA that the program was built with",
    "update the driver, or install a build for the CUDA version that nvidia-smi shows"};
inline constexpr Diagnosis kNewPtx{
    Kind::kDriverTooOld, "the PTX comes from a newer toolkit than the driver can compile",
    "update the driver, use the toolkit version that nvidia-smi shows, or build a cubin for this "
    "GPU"};
inline constexpr Diagnosis kDriverCannotUnpack{
    Kind::kDriverTooOld,
    "the kernels are compressed in a way that only the driver of CUDA 12.4 or later can unpack",
    "install driver 550 or newer, or use a build made with CUDA 12.6 or older"};
inline constexpr Diagnosis kTritonNewerThanDriver{
    Kind::kDriverTooOld,
    "the ptxas that comes with Triton is of a newer CUDA than the driver can load",
    "update the driver, set TRITON_PTXAS_PATH to the ptxas of the CUDA that nvidia-smi shows, or "
    "install the release of Triton that your PyTorch asks for; then delete ~/.triton/cache"};
inline constexpr Diagnosis kDriverMismatch{
    Kind::kDriverTooOld, "libcuda and the kernel's NVIDIA module are of different versions",
    "reboot after a driver update; in a container, update the host's driver or take cuda-compat "
    "off the library path"};
inline constexpr Diagnosis kNoDriver{
    Kind::kDriverTooOld, "no working driver or GPU is visible to the program",
    "if nvidia-smi fails, install or reload the driver and reboot; otherwise check "
    "CUDA_VISIBLE_DEVICES, and start a container with --gpus all; without an NVIDIA GPU, choose "
    "the CPU as the device"};

inline constexpr Diagnosis kMisaligned{
    Kind::kAlignment, "a load or store used an address that is not a multiple of its size",
    "align pointers cast to vector types, and pad arrays laid end to end in shared memory "
    "(`gpuprobe layout` gives the offsets)"};
inline constexpr Diagnosis kPitch{
    Kind::kAlignment, "a pitch or texture address is not aligned",
    "allocate with cudaMallocPitch, and use the pitch that it returns"};

inline constexpr Diagnosis kStackOverflow{
    Kind::kStack, "a thread overflowed its stack, as with recursion or a debug build",
    "raise it with cudaDeviceSetLimit(cudaLimitStackSize, bytes); `gpuprobe run --repair` tries "
    "that"};
inline constexpr Diagnosis kStackReserve{
    Kind::kStack, "the kernel's stack, reserved for every thread the GPU can hold, does not fit",
    "shrink large local arrays or cudaLimitStackSize, or move the arrays to global memory"};

inline constexpr Diagnosis kOutOfMemory{
    Kind::kGlobalMemory, "the GPU has too little free memory for an allocation",
    "use a smaller batch or model, and see in nvidia-smi what else holds memory"};
inline constexpr Diagnosis kNoRoomForCache{
    Kind::kGlobalMemory,
    "the model's weights leave too little GPU memory for the cache of its context",
    "shorten the context, or use a smaller or quantised model"};
inline constexpr Diagnosis kPoolTooLarge{
    Kind::kGlobalMemory,
    "the program reserves most of the GPU's memory for a pool as it starts, and that much is not "
    "free",
    "make the pool smaller, and see in nvidia-smi what else holds memory"};
inline constexpr Diagnosis kPinnedMemory{
    Kind::kGlobalMemory,
    "the host cannot provide this much pinned (page-locked) memory, which WSL limits tightly; the "
    "GPU's own memory is not what ran out",
    "switch off pinned memory, and under WSL run `wsl --update`"};
inline constexpr Diagnosis kLibraryCannotStart{
    Kind::kGlobalMemory,
    "cuBLAS or cuDNN could not start, most often because no GPU memory was left for it",
    "use a smaller batch, and see in nvidia-smi what else holds memory; if memory is free, take "
    "other CUDA libraries off LD_LIBRARY_PATH"};
inline constexpr Diagnosis kNoWorkspace{
    Kind::kGlobalMemory,
    "cuDNN, cuBLAS or cuFFT failed, most often because too little GPU memory was left for its "
    "workspace",
    "use a smaller batch or input, and see in nvidia-smi what else holds memory"};
inline constexpr Diagnosis kUncheckedAllocation{
    Kind::kGlobalMemory, "an allocation failed unnoticed, and a kernel used the null pointer",
    "check what cudaMalloc returns, and use a smaller problem; for malloc in a kernel, raise "
    "cudaLimitMallocHeapSize"};

inline constexpr Diagnosis kParameters{
    Kind::kParameterSize, "the kernel's arguments are larger than a launch can pass",
    "pass large arguments by pointer; over 4 KiB needs compute capability 7.0 and CUDA 12.1"};

inline constexpr Diagnosis kIndexOverflow{
    Kind::kIndexOverflow,
    "an index or size passed 2^31 and wrapped, as happens only on large inputs",
    "compute offsets in 64 bits, or split the input"};

inline constexpr Diagnosis kWatchdog{
    Kind::kWatchdog, "a kernel ran past the time limit of a GPU that drives a display",
    "split the work into shorter launches, use a GPU with no display, or lift the limit (TdrDelay "
    "on Windows, Option \"Interactive\" in X)"};

inline constexpr Diagnosis kCompilerFault{
    Kind::kToolchain, "the compiler failed before any launch, so no launch value helps",
    "use the official build of the compiler, not a distribution's, or another version of it"};
inline constexpr Diagnosis kBuildFailed{
    Kind::kToolchain, "nvcc failed, and gave its reason earlier in the build's output",
    "read the first error above this one; check that the toolkit in CUDA_HOME suits the project, "
    "the host compiler and, for an extension, torch.version.cuda"};
inline constexpr Diagnosis kUnknownTarget{
    Kind::kToolchain, "the compiler does not know this target, so no launch value helps",
    "use a toolkit that supports the GPU: a newer one for a new card, an older one for a dropped "
    "card"};
inline constexpr Diagnosis kTargetTooOld{
    Kind::kToolchain, "the code uses a feature that the compile target lacks",
    "compile for a target that has it, or choose a code path without it on this GPU"};
inline constexpr Diagnosis kMixedToolkits{
    Kind::kToolchain, "parts of the toolchain are missing or of versions that do not match",
    "take the compiler, its libraries and the host compiler from one supported set"};
inline constexpr Diagnosis kStubDriver{
    Kind::kToolchain, "the program loaded the toolkit's stub of libcuda, which is only for linking",
    "take the stubs folder off LD_LIBRARY_PATH, and remove any link that leads to it"};
inline constexpr Diagnosis kOldPtxas{
    Kind::kToolchain, "the ptxas that was found is older than the PTX that it was given",
    "put the ptxas of a newer toolkit first on PATH, or in CUDA_HOME"};
inline constexpr Diagnosis kHostCompiler{
    Kind::kToolchain, "this nvcc does not accept the version of the host compiler",
    "install a host compiler that it accepts, usually an older one, and name it with -ccbin, "
    "NVCC_CCBIN or "
    "CMAKE_CUDA_HOST_COMPILER, or use a newer toolkit; -allow-unsupported-compiler skips the "
    "check"};
inline constexpr Diagnosis kHostHeaders{
    Kind::kToolchain, "this nvcc cannot read the headers of a newer host compiler or C library",
    "use a newer toolkit, or name an older host compiler with -ccbin, NVCC_CCBIN or "
    "CMAKE_CUDA_HOST_COMPILER"};
inline constexpr Diagnosis kNoHostCompiler{
    Kind::kToolchain, "the build cannot run a host C++ compiler or ninja",
    "install g++ and ninja; on Windows, install Visual Studio's C++ build tools and start from "
    "their x64 Native Tools prompt"};
inline constexpr Diagnosis kOldCppStandard{
    Kind::kToolchain, "the headers need a newer C++ standard than the build asks for",
    "change -std in setup.py, the Makefile or CMAKE_CUDA_STANDARD to the standard that the message "
    "names"};
inline constexpr Diagnosis kRemovedApi{
    Kind::kToolchain,
    "the source uses an interface that this release of CUDA or PyTorch has removed",
    "use a newer release or fork of the source, or build it with the CUDA and PyTorch that it was "
    "written for"};
inline constexpr Diagnosis kNoTargetChosen{Kind::kToolchain,
                                           "the build was given no target and could not find one, "
                                           "as in `docker build` or on a login node with no GPU",
                                           "name the target: TORCH_CUDA_ARCH_LIST={cc} for an "
                                           "extension, or -DCMAKE_CUDA_ARCHITECTURES={sm}"};
inline constexpr Diagnosis kOldCMake{
    Kind::kToolchain, "this CMake is too old for the CUDA toolkit or the C++ standard",
    "install a current CMake, as with pip install cmake, and configure in an empty folder"};
inline constexpr Diagnosis kCMakeTestFailed{
    Kind::kToolchain, "CMake could not compile its test program with the nvcc that it found",
    "name the right nvcc with -DCMAKE_CUDA_COMPILER and a host compiler that it accepts with "
    "-DCMAKE_CUDA_HOST_COMPILER, and configure in an empty folder with a current CMake"};
inline constexpr Diagnosis kNotLinked{
    Kind::kToolchain, "the link lacks one of CUDA's libraries, or the step that links device code",
    "link with nvcc, or add the library (-lcudart, -lcuda, -lcublas) after the objects; separately "
    "compiled device code needs -rdc=true and -dlink"};
inline constexpr Diagnosis kCompilerKilled{
    Kind::kToolchain, "the compiler was killed, most often because the host ran out of memory",
    "run fewer compilers at once (MAX_JOBS=2, or -j2), and build only for your own GPU"};
inline constexpr Diagnosis kToolkitNotTorchs{
    Kind::kToolchain,
    "the toolkit that builds the extension is of another major version than the one that built "
    "PyTorch",
    "set CUDA_HOME to a toolkit of the version in torch.version.cuda, or install the PyTorch wheel "
    "for the toolkit that you have"};
inline constexpr Diagnosis kExtensionNotTorchs{
    Kind::kToolchain, "the extension was built for another release or CUDA build of PyTorch",
    "install the extension's wheel for your exact torch and CUDA versions, or rebuild it: pip "
    "install --force-reinstall --no-deps --no-build-isolation --no-cache-dir"};
inline constexpr Diagnosis kExtensionNotBuilt{
    Kind::kToolchain,
    "the package's compiled extension is missing, because its build was skipped or failed",
    "set CUDA_HOME and install the package again with pip install -v --no-build-isolation; do not "
    "run Python from inside its source folder"};
inline constexpr Diagnosis kMissingPackage{
    Kind::kToolchain, "a GPU package that the program imports is not installed in this environment",
    "install it in a build for your PyTorch and CUDA, with --no-build-isolation if it compiles, or "
    "switch off the feature that uses it"};
inline constexpr Diagnosis kPackagesOutOfStep{
    Kind::kToolchain,
    "the GPU packages in this environment are of releases that do not go together",
    "upgrade the package in the traceback, or install the releases that it pins in a fresh "
    "environment"};
inline constexpr Diagnosis kOldSystemLibrary{
    Kind::kToolchain,
    "the package was built on a system with a newer C or C++ library than this one",
    "build it from source here, or take an older wheel; in conda, install a newer libstdcxx-ng"};
inline constexpr Diagnosis kEngineForOtherRelease{
    Kind::kToolchain, "the TensorRT engine was built by another release of TensorRT, or is damaged",
    "build the engine again with the TensorRT that runs it"};
inline constexpr Diagnosis kShadowedLibrary{
    Kind::kToolchain,
    "a CUDA or cuDNN library of another version was loaded in place of the one that the program "
    "was built with",
    "take the system's CUDA and cuDNN off LD_LIBRARY_PATH (PATH on Windows), or install the "
    "version that the message names"};
inline constexpr Diagnosis kNoToolkit{
    Kind::kToolchain, "the program compiles kernels, and cannot find the CUDA toolkit",
    "install the toolkit, set CUDA_HOME to it and put its bin on PATH, or give CMake its nvcc as "
    "CMAKE_CUDA_COMPILER; in a container, start from "
    "a devel image"};
inline constexpr Diagnosis kNoLibdevice{Kind::kToolchain,
                                        "the compiler cannot find libdevice, which comes with nvcc",
                                        "install the CUDA toolkit or conda's cuda-nvcc, and set "
                                        "CUDA_HOME to the folder that holds nvvm/libdevice"};
inline constexpr Diagnosis kNoLinkLibrary{
    Kind::kToolchain,
    "the linker cannot find libcuda.so, which the driver often installs only as libcuda.so.1",
    "add the toolkit's lib64/stubs to LIBRARY_PATH, or link libcuda.so to libcuda.so.1"};
inline constexpr Diagnosis kNoHostTools{
    Kind::kToolchain,
    "Triton builds a small C module as it starts, and lacks a C compiler or Python's headers",
    "install gcc and Python's development package (build-essential and python3-dev), or set CC"};
inline constexpr Diagnosis kMissingLibrary{
    Kind::kToolchain,
    "a CUDA library of the version that the program was built for is not on its path",
    "install that CUDA's libraries and add them to LD_LIBRARY_PATH, or a build for the CUDA that "
    "you have"};
inline constexpr Diagnosis kBuiltWithoutCuda{
    Kind::kToolchain, "this build of the program has no CUDA in it",
    "install its CUDA build; the default package is often for the CPU alone"};
inline constexpr Diagnosis kFrameworkSeesNoGpu{
    Kind::kToolchain,
    "the framework finds no GPU, most often because its build is for the CPU alone or for a newer "
    "CUDA than the driver's",
    "if nvidia-smi shows the GPU, install the framework's build for the CUDA that it shows; "
    "without an NVIDIA GPU, choose the CPU as the device"};
inline constexpr Diagnosis kNoNccl{
    Kind::kToolchain, "this build has no NCCL, which exists only for Linux and NVIDIA GPUs",
    "use the gloo backend, as in init_process_group(\"gloo\"), or run under Linux or WSL"};
inline constexpr Diagnosis kMiscompiled{
    Kind::kToolchain, "the compiler generated wrong code",
    "try another optimisation level or compiler version, and clear its cache"};

inline constexpr Diagnosis kOutOfBounds{
    Kind::kProgramBug,
    "a kernel used an index out of range, or a freed, host or uninitialised pointer",
    "find the access with compute-sanitizer, in a build with -lineinfo; if the kernel is not "
    "yours, upgrade the program or try a smaller batch"};
inline constexpr Diagnosis kAssertion{
    Kind::kProgramBug, "an assertion failed in a kernel, often on an index or label out of range",
    "check the input against the asserted condition; CUDA_LAUNCH_BLOCKING=1 shows the call"};
inline constexpr Diagnosis kIndexOutOfRange{
    Kind::kProgramBug,
    "an index is outside its tensor, as when a token's id or position is beyond the embedding "
    "table",
    "compare the largest index with the table's size: shorten the input to the model's length, or "
    "resize the embedding after adding tokens; the CPU gives the exact line"};
inline constexpr Diagnosis kLabelOutOfRange{
    Kind::kProgramBug, "a label is negative, or not below the number of classes",
    "number the labels from 0, give the model one output for each class, and set ignore_index for "
    "the rest"};
inline constexpr Diagnosis kNotAProbability{
    Kind::kProgramBug, "a value that must be a probability is NaN or out of range",
    "look for NaN in the model's output: use bfloat16 or float32 for float16, a lower learning "
    "rate, or a loss that takes logits"};
inline constexpr Diagnosis kHostOnlyCall{
    Kind::kProgramBug, "device code calls a host-only function, which nvcc turns into a null call",
    "mark the function __host__ __device__; --Werror cross-execution-space-call makes nvcc's "
    "warnings 20011 and 20014 errors"};
inline constexpr Diagnosis kRace{
    Kind::kProgramBug, "threads race on memory, or do not all reach a barrier",
    "find it with compute-sanitizer --tool racecheck and --tool synccheck"};
inline constexpr Diagnosis kBadArgument{
    Kind::kProgramBug, "a call was given a wrong pointer, size or handle",
    "check the failing call's arguments, and that they belong to the current device"};
inline constexpr Diagnosis kRefusedTensor{
    Kind::kProgramBug,
    "cuDNN refuses this tensor, which may be empty, very large, not contiguous or of a mixed type",
    "use a smaller batch and a contiguous tensor of one type, or do without cuDNN for that "
    "operation"};
inline constexpr Diagnosis kWrongDevice{
    Kind::kProgramBug, "one operation was given data on different devices",
    "move the model and all of its inputs to one device with .to(device), and call .cpu() before "
    ".numpy(); CUDA_VISIBLE_DEVICES=0 keeps a program to one GPU"};
inline constexpr Diagnosis kRankLost{
    Kind::kProgramBug,
    "one process of the job failed, or did not reach the same collective call as the others",
    "read the first error of every rank, and make all ranks run the same steps; if the very first "
    "collective hangs, try NCCL_P2P_DISABLE=1 and set NCCL_SOCKET_IFNAME"};
inline constexpr Diagnosis kNcclMisuse{
    Kind::kProgramBug, "NCCL was called wrongly, most often by two processes on one GPU",
    "give each process a GPU of its own with torch.cuda.set_device(local_rank) or cudaSetDevice, "
    "and start no more processes than there are GPUs"};
inline constexpr Diagnosis kDeviceSideSync{
    Kind::kToolchain,
    "a kernel calls cudaDeviceSynchronize, which compute capability 9.0 and later do not allow",
    "use a release of the program that was ported to CUDA 12's dynamic parallelism"};
inline constexpr Diagnosis kNoSuchDevice{Kind::kProgramBug,
                                         "the program asks for a GPU number that it cannot see",
                                         "use numbers from 0, counted within CUDA_VISIBLE_DEVICES, "
                                         "and start no more processes than there are GPUs"};
inline constexpr Diagnosis kForked{
    Kind::kProgramBug, "a process was forked after CUDA had started, and the child cannot use it",
    "start processes with the spawn method, or fork before the first CUDA call"};
inline constexpr Diagnosis kWrongArguments{
    Kind::kProgramBug,
    "the launch passes arguments of another number or size than the kernel takes",
    "give every scalar its exact type, such as numpy.int32"};
inline constexpr Diagnosis kCapture{
    Kind::kProgramBug, "the program made a call that graph capture forbids",
    "move allocations, synchronisation and the default stream out of the capture; if the code is "
    "not yours, upgrade it or switch off its CUDA graphs"};

inline constexpr Diagnosis kFellOffBus{
    Kind::kMachine,
    "the GPU stopped answering, which is a fault of the hardware or its driver and not of the "
    "program",
    "reboot; if it returns, check the power supply and its cables, the cooling and the PCIe slot "
    "or riser, and try a lower power limit with nvidia-smi -pl"};
inline constexpr Diagnosis kBadHardware{
    Kind::kMachine,
    "the GPU's memory or NVLink reported an error, which is a fault of the hardware",
    "reset the GPU or reboot, and read `nvidia-smi -q -d ECC,ROW_REMAPPER` and the Xid lines of "
    "dmesg; replace the card if it returns"};
inline constexpr Diagnosis kNoFabricManager{
    Kind::kMachine, "this machine has NVSwitches, and NVIDIA's Fabric Manager is not running",
    "on the host, install nvidia-fabricmanager of exactly the driver's version, and run `systemctl "
    "enable --now nvidia-fabricmanager`"};
inline constexpr Diagnosis kGpuBusy{
    Kind::kMachine, "another process holds the GPU in exclusive mode, or the GPU needs a reset",
    "see the processes and the compute mode in nvidia-smi; end the other process, run `nvidia-smi "
    "-c DEFAULT`, or reboot"};
inline constexpr Diagnosis kDriverStuck{
    Kind::kMachine, "the driver is in a bad state, as after a suspend or an update",
    "reboot, or on Linux run `rmmod nvidia_uvm && modprobe nvidia_uvm` as root; if it returns, "
    "reinstall the driver and undo any overclock"};
inline constexpr Diagnosis kDriverNotLoaded{
    Kind::kMachine,
    "NVIDIA's kernel module is not loaded, as after a kernel update or under Secure Boot",
    "install the running kernel's headers, reinstall the driver, sign it or switch off Secure "
    "Boot, and reboot"};
inline constexpr Diagnosis kWrongKernelModule{
    Kind::kMachine, "the installed NVIDIA kernel module does not drive this GPU",
    "install the open kernel modules (nvidia-open) for a Blackwell card, the proprietary ones for "
    "a card before Turing, and a legacy branch for one before Maxwell"};
inline constexpr Diagnosis kGpuDoesNotStart{
    Kind::kMachine, "the driver is loaded, and cannot start the GPU",
    "blacklist nouveau and vfio-pci, switch on Above 4G Decoding in the firmware, check the card's "
    "power cables, and reboot; a Blackwell card needs the open kernel modules"};
inline constexpr Diagnosis kNoPermission{
    Kind::kMachine, "the process is not allowed to use the GPU's device files",
    "check the permissions of /dev/nvidia* and the video group; in a container or service, relax "
    "its sandbox, as with --security-opt=label=disable under SELinux"};
inline constexpr Diagnosis kNoCounters{
    Kind::kMachine, "the driver lets only administrators read the GPU's performance counters",
    "profile as root, or load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0"};
inline constexpr Diagnosis kMissingFeature{
    Kind::kMachine,
    "the call needs a feature that this GPU or system lacks: virtual GPUs and old cards have no "
    "memory pools or managed memory, and Windows cannot share GPU memory between processes",
    "switch off the program's asynchronous, virtual or managed allocator, or its sharing between "
    "processes; on a virtual GPU, have unified memory enabled and check its licence"};
inline constexpr Diagnosis kNoLicence{
    Kind::kMachine, "this virtual GPU has no licence",
    "read the licence's status in `nvidia-smi -q`, and have the administrator set up nvidia-gridd"};
inline constexpr Diagnosis kMpsFailed{
    Kind::kMachine,
    "the Multi-Process Service is not running, is full or cannot serve this program",
    "restart nvidia-cuda-mps-control as the same user, or stop it and unset "
    "CUDA_MPS_PIPE_DIRECTORY"};
inline constexpr Diagnosis kOtherDisplayGpu{
    Kind::kMachine, "the OpenGL or Direct3D context is not on the NVIDIA GPU",
    "run with __NV_PRIME_RENDER_OFFLOAD=1 and __GLX_VENDOR_LIBRARY_NAME=nvidia, or choose the "
    "NVIDIA GPU in Windows' graphics settings"};
inline constexpr Diagnosis kSmallPagingFile{
    Kind::kMachine,
    "Windows has too little virtual memory to load CUDA's libraries into every process",
    "enlarge the paging file, or use fewer worker processes"};
inline constexpr Diagnosis kNoContainerToolkit{
    Kind::kMachine, "the container runtime is not set up to pass GPUs in",
    "install nvidia-container-toolkit on the host, run `nvidia-ctk runtime configure "
    "--runtime=docker`, and restart Docker"};
inline constexpr Diagnosis kContainerSeesNoDriver{
    Kind::kMachine, "the container toolkit cannot reach the host's NVIDIA driver",
    "if nvidia-smi fails on the host, reinstall the driver and reboot; otherwise use Docker "
    "Engine, not its snap or Desktop for Linux, and under WSL update Windows' driver, WSL and "
    "Docker Desktop"};
inline constexpr Diagnosis kContainerSetupFailed{
    Kind::kMachine,
    "the container toolkit could not put the driver's files or devices into the container",
    "upgrade nvidia-container-toolkit, and take copies of the driver's libraries out of the image; "
    "for rootless or nested containers, set no-cgroups = true in "
    "/etc/nvidia-container-runtime/config.toml"};
inline constexpr Diagnosis kNoGpuInCluster{
    Kind::kMachine, "no node of the cluster offers a free GPU",
    "see with `kubectl describe node` whether other pods hold the GPUs, or NVIDIA's device plugin "
    "is not running"};
inline constexpr Diagnosis kContainerLostGpu{
    Kind::kMachine, "the container lost its access to the GPU, as when systemd reloads its cgroups",
    "restart the container; to prevent it, pass the /dev/nvidia* files with --device or CDI, or "
    "use Docker's cgroupfs driver"};
inline constexpr Diagnosis kNoHostSharedMemory{
    Kind::kMachine,
    "NCCL has too little room in the host's /dev/shm, which is not the GPU's shared memory",
    "start the container with --ipc=host or a larger --shm-size, or set NCCL_SHM_DISABLE=1"};
inline constexpr Diagnosis kNcclNetwork{
    Kind::kMachine, "NCCL cannot connect the processes over the network that it chose",
    "set NCCL_SOCKET_IFNAME to an interface that all nodes share, and open the firewall between "
    "them; for InfiniBand, run `ulimit -l unlimited` or set NCCL_IB_DISABLE=1"};
inline constexpr Diagnosis kNcclFailed{
    Kind::kMachine, "NCCL failed, and prints its reason only when NCCL_DEBUG is set",
    "start a container with --ipc=host; try NCCL_P2P_DISABLE=1, NCCL_IB_DISABLE=1 and "
    "NCCL_SOCKET_IFNAME in turn, or a newer NCCL that suits the driver and the GPU"};
inline constexpr Diagnosis kNoPeerAccess{
    Kind::kMachine, "these GPUs cannot reach each other's memory",
    "set NCCL_P2P_DISABLE=1 and NCCL_CUMEM_HOST_ENABLE=0, or the program's own switch for peer "
    "access, or use one GPU"};

}  // namespace diagnosis
}  // namespace gpuprobe
