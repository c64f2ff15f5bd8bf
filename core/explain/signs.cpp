#include "core/explain/signs.hpp"

namespace gpuprobe {
namespace {

using namespace theory;
using enum Strength;
using enum Measure;

constexpr std::string_view kTooMuch =
    "exceed|too large|too much|too many|too big|insufficient|not enough|out of resource|"
    "larger than|greater than|more than|over the limit|only has|has only|only supports|"
    "only allows|does not fit";

constexpr std::string_view kCannotLoad = "ImportError|OSError|while loading shared libraries";

// clang-format off
constexpr Sign kSigns[] = {
    // Triton, Inductor, XLA, CUTLASS, CUDA.jl, Kokkos, SYCL, TVM and ptxas.
    {&kSharedTooLarge, kDecides,
     "out of resource: shared memory|shared memory size limit exceeded|shared memory exceeds|"
     "shared memory limit exceeded|too much shared memory|insufficient shared memory|"
     "not enough shared memory|shared memory size is too large|shared memory request is too large|"
     "exceeds available shared memory|exceeds max_smem|out of shared memory|"
     "requested too much scratch memory on level 0|excessive allocation of local memory|"
     "exceeds the available shared memory|exceeds the maximum shared memory", "", kDynamicBytes},
    {&kSharedTooLarge, kDecides, "out of resource: triton", "hardware limit", kDynamicBytes},
    {&kSharedTooLarge, kSuggests, "out of resource", "hardware limit"},
    {&kSharedTooLarge, kPoints, "shared memory|shared mem|smem|shmem|scratch memory|scratch size",
     kTooMuch},
    {&kStaticShared, kDecides, "too much shared data", "", kStaticBytes},
    {&kSharedOptIn, kPoints,
     "MaxDynamicSharedMemorySize|MAX_DYNAMIC_SHARED_SIZE_BYTES|SET_SHARED_MEMORY_LIMIT|"
     "FuncSetAttribute|KernelSetAttribute|set the allowed dynamic shared|set shared memory size",
     "error|fail|invalid"},
    {&kSharedOptIn, kHint, "dynamic shared|flash_fwd|flash_bwd|cutlass"},
    {&kSharedOverrun, kPoints, "invalid __shared__|out-of-range shared|out-of-range address"},

    {&kRegisters, kDecides,
     "exceeded the number of registers|out of resource: registers|insufficient registers|"
     "register allocation failed|too many registers|not enough registers"},
    // A kernel's limit comes from its launch bounds too.
    {&kRegisters, kPoints, "exceeds kernel limit"},
    {&kRegisters, kHint, "exceeds kernel limit|registers per thread"},
    {&kRegisters, kPoints, "max regcount|registers per block|register limit|register usage",
     "error|exceed"},
    {&kRegisters, kPoints,
     "requested too large team size|could not find a valid team size|"
     "could not find a valid execution configuration|could not find a valid tile size"},
    {&kRegisters, kSuggests, "ERROR_OUT_OF_RESOURCES"},

    {&kGridTooLarge, kDecides,
     "number of blocks in x-dimension exceeds|number of blocks in y-dimension exceeds|"
     "number of blocks in z-dimension exceeds|number of work-groups exceed|"
     "grid size exceeds|grid dimension exceeds|grid dimensions exceed|grid is too large|"
     "generated y grid beyond|exceeds the maximum grid|requested too large league_size"},
    {&kGridTooLarge, kPoints, "grid|griddim|more blocks|number of blocks", kTooMuch},
    {&kGridTooLarge, kHint, "65535|65536"},
    {&kGridEmpty, kDecides,
     "grid dimensions should be non-null|grid dimensions should be non-zero|"
     "grid size must be positive|kernel launch blocks must be positive"},
    {&kGridEmpty, kPoints, "grid size 0|empty grid|zero-sized grid"},
    {&kGrid, kHint, "triton|empty tensor|scaled_dot_product_attention"},

    {&kBlock, kDecides,
     "number of threads in x-dimension exceeds device limit|"
     "number of threads in y-dimension exceeds device limit|"
     "number of threads in z-dimension exceeds device limit|"
     "threads per block exceeds device limit|out of resource: threads", "", kThreads},
    {&kBlock, kDecides,
     "block dimensions should be non-null|block dimensions should be non-zero|"
     "tile dims exceed maximum number of threads|work-items in a work-group cannot exceed|"
     "work-items in each dimension of a work-group cannot exceed|block dimension exceeds"},
    {&kBlock, kPoints, "threads per block|block dimension|blockdim|work-group size|launch bounds",
     kTooMuch},
    {&kBlock, kSuggests, "INVALID_WORK_ITEM_SIZE|INVALID_WORK_GROUP_SIZE"},

    {&kCluster, kPoints, "cluster size|cluster dimension|cluster dimensions|cluster shape|cluster launch",
     "invalid|exceed|unsupported|not supported|fail|divisible"},
    {&kCooperative, kHint, "LaunchCooperativeKernel"},
    {&kNotCooperative, kPoints, "cooperative launch|cooperative groups|cooperative kernel",
     "not support|unsupported|requires"},

    {&kNoImage, kDecides,
     "is not compatible with the current PyTorch installation|no longer supports this GPU|"
     "has no device code compatible with|was not built with CUDA kernel binaries compatible|"
     "minimum cuda capability supported by this library|likely mismatch of architecture"},
    {&kNoImage, kDecides, "compiled for compute capability", "not supported by CUDA"},
    {&kNoImage, kPoints,
     "was not compiled for|not compiled for SM|was built for sm|only supports Ampere GPUs or newer|"
     "minimum required cuda capability|kernel is for sm"},

    {&kOldDriver, kDecides,
     "driver on your system is too old|driver is too old|driver version is too old|"
     "please update your driver to a newer version|requires a newer driver"},
    {&kOldDriver, kPoints, "older than the ptxas CUDA version|older than the PTX compiler version|"
     "please update your driver|upgrade your NVIDIA driver|update your NVIDIA driver"},
    // The driver's JIT and a stale ptxas word this alike; only the JIT calls its input an application.
    {&kNewPtx, kPoints, "unsupported .version", "ptxas application|cuLink|cuModuleLoad|JIT"},
    {&kMixedToolkits, kPoints, "unsupported .version", "current version is"},

    {&kMisaligned, kExplainsFault, "is misaligned|misaligned shared or local address",
     "=====|misaligned shared"},
    {&kMisaligned, kPoints,
     "misaligned operand|not correctly aligned|not properly aligned|must be aligned|byte aligned|"
     "is not aligned|misaligned pointer|unaligned access", "error|fail|assert|must"},
    {&kPitch, kPoints, "CreateTextureObject|BindTexture|TexObjectCreate|TensorMapEncode",
     "invalid argument|invalid value|InvalidValue"},

    {&kStackOverflow, kExplainsFault,
     "user stack overflow|hardware stack overflow|syscall stack overflow|warp stack overflow"},
    {&kStackOverflow, kExplainsFault, "stack overflow", "====="},
    {&kStackOverflow, kPoints, "invalid __local__|cannot be statically determined"},
    {&kStackOverflow, kHint, "cudaLimitStackSize|recursion|recursive|stack size"},
    {&kStackReserve, kPoints, "cudaLimitStackSize|CU_LIMIT_STACK_SIZE", "out of memory|invalid"},
    {&kStackReserve, kPoints, "too much local memory|too much local data|local memory limit exceeded"},
    {&kStackReserve, kPoints, "LaunchKernel|kernel launch", "out of memory|MemoryAllocation"},

    // PyTorch, CuPy, XLA, CUDA.jl, Kokkos, ggml and RMM each name the allocation that failed.
    {&kOutOfMemory, kDecides, "CUDA out of memory. Tried to allocate|out of memory allocating|"
     "out of GPU memory trying to allocate|out of memory while trying to allocate|"
     "ran out of memory trying to allocate|Cuda memory space failed to allocate", "", kAllocation},
    {&kOutOfMemory, kDecides, "OOM when allocating tensor|cudaMalloc failed: out of memory"},
    {&kOutOfMemory, kPoints, "failed to allocate|unable to allocate|cudaMalloc|cuMemAlloc|bad_alloc",
     "out of memory|MemoryAllocation|device memory|GPU memory", kAllocation},
    {&kUncheckedAllocation, kPoints, "address 0x0 is out of bounds|address 0x00000000 is out of bounds|"
     "cudaLimitMallocHeapSize|out of dynamic GPU memory"},

    {&kParameters, kDecides,
     "too much parameter memory|formal parameter space overflowed|too much parameter space|"
     "too much data for parameters|kernel arguments exceed|kernel parameters exceed", "", kParameterBytes},
    {&kParameters, kPoints, "parameter size|kernel parameter|kernel parameters|kernel arguments|"
     "argument size|functor size|parameter space", kTooMuch},

    {&kIndexOverflow, kPoints,
     "canUse32BitIndexMath|32-bit indexing|32-bit index math|does not fit in int|INT_MAX|"
     "integer out of range|integer overflow|int32 overflow|more than 1EB|"
     "converted to type int without overflow|converted to type int32_t without overflow|"
     "greater than maximum|fit in a 32-bit|out of integer limits"},
    {&kIndexOverflow, kHint, "2147483647|2147483648|4294967295|4294967296"},

    {&kWatchdog, kPoints, "display driver stopped responding|nvlddmkm stopped responding|TdrDelay|"
     "GPU is probably locked"},
    {&kWatchdog, kHint, "run time limit on kernels: yes|WDDM"},

    {&kCompilerFault, kDecides,
     "internal compiler error|PassManager::run failed|NVVM_ERROR_COMPILATION|died due to signal|"
     "segmentation fault in ptxas|broken module found"},
    {&kCompilerFault, kDecides, "LLVM error", "cannot|broken|unsupported|invalid|failed|undefined"},
    {&kCompilerFault, kSuggests,
     "LLVM error|ptxas fatal|ptxas error|nvcc fatal|nvlink error|nvlink fatal|ptxas exited with|"
     "NVRTC_ERROR_COMPILATION|InvalidIRError|internal Triton PTX codegen error|"
     "failed to compile PTX|nvrtc error|nvcc error|detected in the compilation of"},
    {&kUnknownTarget, kDecides,
     "is not defined for option 'gpu-name'|is not defined for option 'gpu-architecture'|"
     "unsupported gpu architecture|invalid value for --gpu-architecture|unknown CUDA arch|"
     "is not a recognized processor for this target|does not support .target|"
     "unsupported .target|is an unsupported option"},
    {&kTargetTooOld, kPoints,
     "requires .target|not supported on .target|requires PTX ISA .version|"
     "cannot be compiled for architecture"},
    {&kMixedToolkits, kDecides,
     "unsupported GNU version|unsupported Microsoft Visual Studio version|unsupported clang version|"
     "mismatches the version that was used to compile|libdevice not found|"
     "failed to open libnvrtc-builtins|NVVM_ERROR_IR_VERSION_MISMATCH"},
    {&kMixedToolkits, kPoints,
     "newer than toolkit|undefined symbol: __nvJitLink|ERROR_NVVM_COMPILE|can't find libdevice|"
     "cannot find ptxas|couldn't find a suitable version of ptxas"},

    // TensorFlow warns of such libraries and goes on, so only what stops a program counts.
    {&kMissingLibrary, kSuggests,
     "libcudart|libcublas|libcublasLt|libcudnn|libnvrtc|libcufft|libcusparse|libcusolver|libcurand|"
     "libnccl", kCannotLoad},
    {&kNoDriver, kSuggests, "libcuda.so", kCannotLoad},
    {&kBuiltWithoutCuda, kDecides, "Torch not compiled with CUDA enabled"},

    {&kAssertion, kExplainsFault, "assertion", "thread: ["},
    {&kAssertion, kExplainsFault, "exception was thrown during kernel execution|"
     "BoundsError was thrown during kernel execution|Kokkos::View ERROR: out of bounds access"},
    {&kOutOfBounds, kPoints, "invalid __global__|is out of bounds|out-of-bounds array access"},
    {&kOutOfBounds, kExplainsFault, "uninitialized __global__ memory read"},
    {&kRace, kExplainsFault, "race reported between|hazard detected|barrier error detected"},
    {&kHostOnlyCall, kPoints, "calling a __host__ function|20011-D|20014-D"},
    {&kBadArgument, kPoints, "cudaMemcpy|cudaMemset|cudaFree|cuMemcpy|cuMemFree",
     "invalid argument|invalid value|InvalidValue"},
    {&kWrongArguments, kHint, "pycuda|jcuda|managedCuda"},
    // Libraries pass on a kernel's fault, or their own, under one name.
    {&kOutOfBounds, kSuggests, "STATUS_EXECUTION_FAILED|STATUS_INTERNAL_ERROR|STATUS_MAPPING_ERROR"},
    {&kOutOfMemory, kSuggests, "STATUS_NOT_INITIALIZED"},
};
// clang-format on

}  // namespace

std::span<const Sign> signs() { return kSigns; }

}  // namespace gpuprobe
