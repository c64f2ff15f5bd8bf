#include "core/explain/symptoms.hpp"

namespace gpuprobe {
namespace symptom_table {
namespace {

constexpr std::string_view kTooMuch =
    "exceed|too large|too much|too many|too big|insufficient|not enough|out of resource|"
    "larger than|greater than|more than|over the limit|only has|has only|only supports|"
    "only allows|does not fit";
constexpr std::string_view kBadValue = "invalid argument|invalid value|InvalidValue";

// clang-format off
constexpr Symptom kKernelSymptoms[] = {
    // Triton, Inductor, XLA, CUTLASS, CUDA.jl, Kokkos and SYCL.
    {&kSharedTooLarge, kDecides, kGpu, kModelLabelled,
     "out of resource: shared memory|out of resource: triton|shared memory size limit exceeded|"
     "dynamic shared memory exceeds|launch shared memory exceeds|exceeds max_smem|"
     "requested too much scratch memory on level 0|"
     "excessive allocation of local memory on the device", "", kDynamicBytes},
    {&kSharedTooLarge, kDecides, kAny, "Kokkos, PyTorch, Triton",
     "shared memory exceeds|shared memory limit exceeded|too much shared memory|"
     "insufficient shared memory|not enough shared memory|shared memory size is too large|"
     "shared memory request is too large|exceeds available shared memory|out of shared memory|"
     "exceeds the available shared memory|exceeds the maximum shared memory", "", kDynamicBytes},
    // TVM and Warp, when the driver refuses their opt-in.
    {&kSharedTooLarge, kPoints, kGpu, "NCCL",
     "NOT_SUPPORTED_SHARED_MEMORY_INSUFFICIENT|exceeds device/fn maxSharedMem|"
     "failed to set the allowed dynamic shared memory size|"
     "failed to configure kernel dynamic shared memory", "", kDynamicBytes},
    {&kSharedTooLarge, kSuggests, kGpu, kModelLabelled,
     "out of resource", "hardware limit", kDynamicBytes},
    {&kSharedTooLarge, kPoints, kAny, kModelLabelled,
     "shared memory|shared mem|smem|shmem|scratch memory|scratch size", kTooMuch},
    raised_by(kModelLabelled,
     "BatchPrefillWithPagedKVCache|BatchPrefillWithRaggedKVCache|BatchDecodeWithPagedKVCache",
     1, &kSharedTooLarge),
    {&kStaticShared, kDecides, kGpu, "CUDA", "uses too much shared data", "", kStaticBytes},
    {&kSharedOptIn, kPoints, kGpu, "CUDA, FlashAttention, Kokkos",
     "MaxDynamicSharedMemorySize|MAX_DYNAMIC_SHARED_SIZE_BYTES|SET_SHARED_MEMORY_LIMIT|"
     "FuncSetAttribute|KernelSetAttribute|set shared memory size", "error|fail|invalid"},
    {&kSharedOptIn, kHint, kGpu, kModelLabelled, "dynamic shared|flash_fwd|flash_bwd|cutlass"},
    {&kSharedOverrun, kPoints, kGpu, kModelLabelled,
     "invalid __shared__|out-of-range shared|warp out-of-range address"},

    {&kRegisters, kDecides, kGpu, "CUDA",
     "exceeded the number of registers available|out of resource: registers|"
     "register allocation failed with register count"},
    {&kRegisters, kDecides, kAny, "CUDA",
     "insufficient registers|too many registers|not enough registers"},
    // A kernel's limit comes from its launch bounds too.
    {&kRegisters, kPoints, kGpu, kModelLabelled, "per block exceeds kernel limit"},
    {&kRegisters, kHint, kGpu, "Kokkos", "exceeds kernel limit|registers per thread"},
    {&kRegisters, kPoints, kAny, "cuDNN",
     "max regcount|registers per block|register limit|register usage", "error|exceed"},
    {&kRegisters, kPoints, kGpu, "Kokkos",
     "requested too large team size|could not find a valid team size|"
     "could not find a valid execution configuration|could not find a valid tile size"},
    {&kRegisters, kSuggests, kGpu, kModelLabelled, "ERROR_OUT_OF_RESOURCES"},

    {&kGridTooLarge, kDecides, kGpu, "Kokkos",
     "number of blocks in x-dimension exceeds|number of blocks in y-dimension exceeds|"
     "number of blocks in z-dimension exceeds|number of work-groups exceed|"
     "generated y grid beyond|requested too large league_size"},
    {&kGridTooLarge, kDecides, kAny, kModelLabelled,
     "grid size exceeds|grid dimension exceeds|grid dimensions exceed|grid is too large|"
     "exceeds the maximum grid"},
    {&kGridTooLarge, kPoints, kAny, kModelLabelled,
     "grid|griddim|more blocks|number of blocks", kTooMuch},
    {&kGridTooLarge, kHint, kGpu, kModelLabelled, "65535|65536"},
    raised_by("PyTorch",
     "scaled_dot_product_attention|memory_efficient_attention", 9, &kGridTooLarge),
    {&kGridEmpty, kDecides, kGpu, "PyTorch",
     "grid dimensions should be non-null|kernel launch blocks must be positive"},
    {&kGridEmpty, kDecides, kAny, kModelLabelled,
     "grid dimensions should be non-zero|grid size must be positive"},
    {&kGridEmpty, kPoints, kAny, kModelLabelled, "grid size 0|empty grid|zero-sized grid"},
    {&kGrid, kHint, kGpu, "PyTorch", "triton|empty tensor|scaled_dot_product_attention"},

    {&kBlock, kDecides, kGpu, kModelLabelled,
     "number of threads in x-dimension exceeds device limit|"
     "number of threads in y-dimension exceeds device limit|"
     "number of threads in z-dimension exceeds device limit|"
     "threads per block exceeds device limit|out of resource: threads", "", kThreads},
    {&kBlock, kDecides, kGpu, "Kokkos",
     "block dimensions should be non-null|tile dims exceed maximum number of threads|"
     "work-items in a work-group cannot exceed|"
     "work-items in each dimension of a work-group cannot exceed"},
    {&kBlock, kDecides, kAny, kModelLabelled,
     "block dimensions should be non-zero|block dimension exceeds"},
    {&kBlock, kPoints, kAny, kModelLabelled,
     "threads per block|block dimension|blockdim|work-group size|launch bounds", kTooMuch},
    {&kBlock, kSuggests, kGpu, kModelLabelled, "INVALID_WORK_ITEM_SIZE|INVALID_WORK_GROUP_SIZE"},

    {&kCluster, kPoints, kAny, "PyTorch",
     "cluster size|cluster dimension|cluster dimensions|cluster shape|cluster launch",
     "invalid|exceed|unsupported|not supported|fail|divisible"},
    {&kCooperative, kHint, kGpu, "CUDA", "LaunchCooperativeKernel"},
    {&kNotCooperative, kPoints, kGpu, "CUDA, CuPy, FlashInfer",
     "cooperative launch|cooperative groups|cooperative kernel",
     "not support|unsupported|requires"},

    {&kMisaligned, kExplainsFault, kGpu, kModelLabelled,
     "is misaligned", "=========     Address|========= Address"},
    {&kMisaligned, kExplainsFault, kGpu, kModelLabelled, "misaligned shared or local address"},
    {&kMisaligned, kPoints, kAny, "PyTorch, cuDNN",
     "misaligned operand|not correctly aligned|not properly aligned|must be aligned|byte aligned|"
     "is not aligned|misaligned pointer|unaligned access", "error|fail|assert|must"},
    {&kPitch, kPoints, kGpu, "CUDA",
     "CreateTextureObject|BindTexture|TexObjectCreate|TensorMapEncode", kBadValue},

    {&kStackOverflow, kExplainsFault, kGpu, kModelLabelled,
     "lane user stack overflow|warp hardware stack overflow|device hardware stack overflow|"
     "lane syscall stack overflow|warp stack overflow|warp user stack overflow"},
    {&kStackOverflow, kExplainsFault, kGpu, kModelLabelled,
     "stack overflow", "========= Stack overflow"},
    {&kStackOverflow, kPoints, kGpu, kModelLabelled, "invalid __local__"},
    {&kStackOverflow, kPoints, kGpu, "CUDA", "cannot be statically determined", "stack size"},
    {&kStackOverflow, kHint, kGpu, "Kokkos", "cudaLimitStackSize|recursion|recursive|stack size"},
    {&kStackReserve, kPoints, kGpu, "Kokkos",
     "cudaLimitStackSize|CU_LIMIT_STACK_SIZE", "out of memory|invalid"},
    {&kStackReserve, kPoints, kGpu, kModelLabelled,
     "too much local memory|too much local data|local memory limit exceeded"},
    {&kStackReserve, kPoints, kGpu, kModelLabelled,
     "LaunchKernel|kernel launch", "out of memory|MemoryAllocation"},

    // PyTorch, CuPy, XLA, CUDA.jl, Kokkos, ggml and RMM each name the allocation that failed.
    {&kOutOfMemory, kDecides, kGpu, "PyTorch",
     "Out of memory error on GPU|CUDA out of memory. Tried to allocate|"
     "out of GPU memory trying to allocate|Cuda memory space failed to allocate", "", kAllocation},
    {&kOutOfMemory, kDecides, kGpu, kModelLabelled,
     "out of memory while trying to allocate", "RESOURCE_EXHAUSTED", kAllocation},
    {&kOutOfMemory, kDecides, kAny, "CuPy",
     "out of memory allocating|ran out of memory trying to allocate", "", kAllocation},
    {&kOutOfMemory, kDecides, kAny, kModelLabelled, "OOM when allocating tensor"},
    {&kOutOfMemory, kDecides, kGpu, "Ollama", "cudaMalloc failed: out of memory"},
    {&kOutOfMemory, kPoints, kAny, kModelLabelled,
     "failed to allocate|unable to allocate|cudaMalloc|cuMemAlloc|bad_alloc",
     "out of memory|MemoryAllocation|device memory|GPU memory|CUDA0", kAllocation},
    {&kOutOfMemory, kPoints, kGpu, "PyTorch",
     "some modules are dispatched on the CPU or the disk|unable to allocate CUDA0 buffer|"
     "maximum pool size exceeded|failed to allocate memory for requested buffer of size|"
     "allocation on device|Dst tensor is not initialized"},
    {&kNoRoomForCache, kPoints, kGpu, "vLLM",
     "no available memory for the cache blocks|number of tokens that can be stored in KV cache|"
     "larger than the available KV cache memory|failed to allocate buffer for kv cache|"
     "please try to increase --mem-fraction-static"},
    {&kPoolTooLarge, kPoints, kGpu, "SGLang",
     "memory capacity is unbalanced|error in memory profiling|"
     "is less than desired GPU memory utilization"},
    raised_by(kModelLabelled, "AMReX_Arena", 2, &kPoolTooLarge),
    raised_by("PyTorch",
     "of pinned memory|cudaHostAlloc|cudaMallocHost|cudaHostRegister|cuMemHostAlloc|"
     "in pin memory thread", 2, &kPinnedMemory),
    one_of({&kLibraryCannotStart, &kBuildOlderThanGpu, &kShadowedLibrary}, kSuggests, kGpu, "CUDA, PyTorch, cuDNN",
     "CUBLAS_STATUS_NOT_INITIALIZED|CUDNN_STATUS_NOT_INITIALIZED|CUSOLVER_STATUS_NOT_INITIALIZED|"
     "CUSPARSE_STATUS_NOT_INITIALIZED|could not create cudnn handle|"
     "failed to create cublas handle|failed to get convolution algorithm|"
     "unable to find a valid cuDNN algorithm|StreamExecutor without BLAS support"),
    // PyTorch asks NVML who holds the memory as it runs out, which MIG and Jetsons do not answer.
    {&kOutOfMemory, kPoints, kGpu, "PyTorch", "NVML_SUCCESS == r INTERNAL ASSERT FAILED"},
    {&kUncheckedAllocation, kPoints, kGpu, kModelLabelled,
     "address 0x0 is out of bounds|address 0x00000000 is out of bounds|cudaLimitMallocHeapSize|"
     "out of dynamic GPU memory"},

    {&kParameters, kDecides, kGpu, "CUDA",
     "too much parameter memory|formal parameter space overflowed|too much parameter space|"
     "too much data for parameters", "", kParameterBytes},
    {&kParameters, kDecides, kAny, kModelLabelled,
     "kernel arguments exceed|kernel parameters exceed", "", kParameterBytes},
    {&kParameters, kPoints, kAny, kModelLabelled,
     "parameter size|kernel parameter|kernel parameters|kernel arguments|argument size|"
     "functor size|parameter space", kTooMuch},

    {&kIndexOverflow, kPoints, kGpu, "PyTorch",
     "canUse32BitIndexMath|32-bit indexing|32-bit index math|more than 1EB"},
    {&kIndexOverflow, kPoints, kAny, "NVIDIA driver, PyTorch",
     "does not fit in int|INT_MAX|integer out of range|integer overflow|int32 overflow|"
     "converted to type int without overflow|converted to type int32_t without overflow|"
     "greater than maximum|fit in a 32-bit|out of integer limits"},
    {&kIndexOverflow, kHint, kGpu, kModelLabelled, "2147483647|2147483648|4294967295|4294967296"},

    {&kWatchdog, kPoints, kGpu, kModelLabelled,
     "display driver stopped responding|nvlddmkm stopped responding|TdrDelay|"
     "GPU is probably locked"},
    {&kWatchdog, kHint, kGpu, kModelLabelled, "run time limit on kernels: yes|WDDM"},

    {&kIndexOutOfRange, kExplainsFault, kGpu, kModelLabelled,
     "srcIndex < srcSelectDimSize|index out of bounds|vectorized gather kernel index", "thread: ["},
    {&kLabelOutOfRange, kExplainsFault, kGpu, kModelLabelled,
     "t >= 0 && t < n_classes|cur_target < n_classes"},
    {&kNotAProbability, kExplainsFault, kGpu, "PyTorch",
     "input_val >= zero && input_val <= one|target_val >= zero && target_val <= one"},
    {&kNotAProbability, kExplainsFault, kAny, "PyTorch", "probability tensor contains either"},
    {&kAssertion, kExplainsFault, kGpu, kModelLabelled, "assertion", "], thread: ["},
    {&kAssertion, kExplainsFault, kGpu, kModelLabelled,
     "exception was thrown during kernel execution|BoundsError was thrown during kernel execution"},
    {&kAssertion, kExplainsFault, kAny, "Kokkos", "Kokkos::View ERROR: out of bounds access"},
    {&kOutOfBounds, kPoints, kGpu, kModelLabelled, "invalid __global__"},
    {&kOutOfBounds, kPoints, kAny, kModelLabelled, "is out of bounds|out-of-bounds array access"},
    {&kOutOfBounds, kExplainsFault, kGpu, kModelLabelled, "uninitialized __global__ memory read"},
    {&kRace, kExplainsFault, kGpu, kModelLabelled,
     "race reported between|hazard detected|barrier error detected", "========="},
    {&kHostOnlyCall, kPoints, kGpu, kModelLabelled, "calling a __host__ function|20011-D|20014-D"},
    {&kBadArgument, kPoints, kGpu, kModelLabelled,
     "cudaMemcpy|cudaMemset|cudaFree|cuMemcpy|cuMemFree", kBadValue},
    {&kWrongArguments, kHint, kGpu, kModelLabelled, "pycuda|jcuda|managedCuda"},
    {&kForked, kDecides, kGpu, "PyTorch", "cannot re-initialize CUDA in forked subprocess"},
    {&kNoSuchDevice, kPoints, kGpu, "PyTorch, NCCL",
     "multiple ranks are using the same GPU|but torch.cuda.device_count() is|"
     "AssertionError: Invalid device id|number of required GPUs exceeds|"
     "than the number of available GPUs|than max local gpu count|device error: unknown device|"
     "duplicate GPU detected|device >= 0 && device < num_gpus"},
    {&kWrongDevice, kPoints, kGpu, "NCCL, PyTorch, Triton",
     "must be a CUDA tensor|expected object of backend CUDA|expected object of device type cuda|"
     "but got backend CUDA|but got device type cuda|torch.cuda.FloatTensor but found type torch.FloatTensor|"
     "expected all tensors to be on the same device|device type tensor to numpy|"
     "cannot be accessed from Triton (cpu tensor|(torch.FloatTensor) and weight type (torch.cuda|"
     "(torch.cuda.FloatTensor) and weight type (torch.FloatTensor)|"
     "indices should be either on cpu or on the same device|mismatchs with NCCL device"},
};
// clang-format on

}  // namespace
}  // namespace symptom_table

std::span<const Symptom> kernel_symptoms() { return symptom_table::kKernelSymptoms; }

}  // namespace gpuprobe
