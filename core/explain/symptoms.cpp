#include "core/explain/symptoms.hpp"

namespace gpuprobe {
namespace {

using namespace diagnosis;
using enum Strength;
using enum Figures;

constexpr PrintedBy kGpu = PrintedBy::kGpuSoftware;
constexpr PrintedBy kAny = PrintedBy::kAnySoftware;

constexpr std::string_view kTooMuch =
    "exceed|too large|too much|too many|too big|insufficient|not enough|out of resource|"
    "larger than|greater than|more than|over the limit|only has|has only|only supports|"
    "only allows|does not fit";
constexpr std::string_view kBadValue = "invalid argument|invalid value|InvalidValue";
constexpr std::string_view kCannotLoad =
    "ImportError|OSError|while loading shared libraries|failed to load|could not load library|"
    "load library failed|"
    "unable to load|could not locate|cannot be loaded|CuPy failed|which is missing";
constexpr std::string_view kGpuCompilers = "ptxas|nvcc|cicc|nvvm|nvptx|nvrtc|triton";

// The phrases name the code that raised the error, and so tell which of its causes this is.
constexpr Symptom raised_by(std::string_view phrases, int error, const Diagnosis* diagnosis) {
  return {diagnosis, kPoints, kGpu, phrases, "", kNone, error};
}

// clang-format off
constexpr Symptom kSymptoms[] = {
    // Triton, Inductor, XLA, CUTLASS, CUDA.jl, Kokkos and SYCL.
    {&kSharedTooLarge, kDecides, kGpu,
     "out of resource: shared memory|out of resource: triton|shared memory size limit exceeded|"
     "dynamic shared memory exceeds|launch shared memory exceeds|exceeds max_smem|"
     "requested too much scratch memory on level 0|excessive allocation of local memory on the device",
     "", kDynamicBytes},
    {&kSharedTooLarge, kDecides, kAny,
     "shared memory exceeds|shared memory limit exceeded|too much shared memory|"
     "insufficient shared memory|not enough shared memory|shared memory size is too large|"
     "shared memory request is too large|exceeds available shared memory|out of shared memory|"
     "exceeds the available shared memory|exceeds the maximum shared memory", "", kDynamicBytes},
    // TVM and Warp, when the driver refuses their opt-in.
    {&kSharedTooLarge, kPoints, kGpu,
     "failed to set the allowed dynamic shared memory size|"
     "failed to configure kernel dynamic shared memory", "", kDynamicBytes},
    {&kSharedTooLarge, kSuggests, kGpu, "out of resource", "hardware limit", kDynamicBytes},
    {&kSharedTooLarge, kPoints, kAny, "shared memory|shared mem|smem|shmem|scratch memory|scratch size",
     kTooMuch},
    raised_by("BatchPrefillWithPagedKVCache|BatchPrefillWithRaggedKVCache|"
              "BatchDecodeWithPagedKVCache", 1, &kSharedTooLarge),
    {&kStaticShared, kDecides, kGpu, "uses too much shared data", "", kStaticBytes},
    {&kSharedOptIn, kPoints, kGpu,
     "MaxDynamicSharedMemorySize|MAX_DYNAMIC_SHARED_SIZE_BYTES|SET_SHARED_MEMORY_LIMIT|"
     "FuncSetAttribute|KernelSetAttribute|set shared memory size", "error|fail|invalid"},
    {&kSharedOptIn, kHint, kGpu, "dynamic shared|flash_fwd|flash_bwd|cutlass"},
    {&kSharedOverrun, kPoints, kGpu, "invalid __shared__|out-of-range shared|warp out-of-range address"},

    {&kRegisters, kDecides, kGpu,
     "exceeded the number of registers available|out of resource: registers|"
     "register allocation failed with register count"},
    {&kRegisters, kDecides, kAny, "insufficient registers|too many registers|not enough registers"},
    // A kernel's limit comes from its launch bounds too.
    {&kRegisters, kPoints, kGpu, "per block exceeds kernel limit"},
    {&kRegisters, kHint, kGpu, "exceeds kernel limit|registers per thread"},
    {&kRegisters, kPoints, kAny, "max regcount|registers per block|register limit|register usage",
     "error|exceed"},
    {&kRegisters, kPoints, kGpu,
     "requested too large team size|could not find a valid team size|"
     "could not find a valid execution configuration|could not find a valid tile size"},
    {&kRegisters, kSuggests, kGpu, "ERROR_OUT_OF_RESOURCES"},

    {&kGridTooLarge, kDecides, kGpu,
     "number of blocks in x-dimension exceeds|number of blocks in y-dimension exceeds|"
     "number of blocks in z-dimension exceeds|number of work-groups exceed|"
     "generated y grid beyond|requested too large league_size"},
    {&kGridTooLarge, kDecides, kAny,
     "grid size exceeds|grid dimension exceeds|grid dimensions exceed|grid is too large|"
     "exceeds the maximum grid"},
    {&kGridTooLarge, kPoints, kAny, "grid|griddim|more blocks|number of blocks", kTooMuch},
    {&kGridTooLarge, kHint, kGpu, "65535|65536"},
    raised_by("scaled_dot_product_attention|memory_efficient_attention", 9, &kGridTooLarge),
    {&kGridEmpty, kDecides, kGpu,
     "grid dimensions should be non-null|kernel launch blocks must be positive"},
    {&kGridEmpty, kDecides, kAny, "grid dimensions should be non-zero|grid size must be positive"},
    {&kGridEmpty, kPoints, kAny, "grid size 0|empty grid|zero-sized grid"},
    {&kGrid, kHint, kGpu, "triton|empty tensor|scaled_dot_product_attention"},

    {&kBlock, kDecides, kGpu,
     "number of threads in x-dimension exceeds device limit|"
     "number of threads in y-dimension exceeds device limit|"
     "number of threads in z-dimension exceeds device limit|"
     "threads per block exceeds device limit|out of resource: threads", "", kThreads},
    {&kBlock, kDecides, kGpu,
     "block dimensions should be non-null|tile dims exceed maximum number of threads|"
     "work-items in a work-group cannot exceed|"
     "work-items in each dimension of a work-group cannot exceed"},
    {&kBlock, kDecides, kAny, "block dimensions should be non-zero|block dimension exceeds"},
    {&kBlock, kPoints, kAny, "threads per block|block dimension|blockdim|work-group size|launch bounds",
     kTooMuch},
    {&kBlock, kSuggests, kGpu, "INVALID_WORK_ITEM_SIZE|INVALID_WORK_GROUP_SIZE"},

    {&kCluster, kPoints, kAny,
     "cluster size|cluster dimension|cluster dimensions|cluster shape|cluster launch",
     "invalid|exceed|unsupported|not supported|fail|divisible"},
    {&kCooperative, kHint, kGpu, "LaunchCooperativeKernel"},
    {&kNotCooperative, kPoints, kGpu, "cooperative launch|cooperative groups|cooperative kernel",
     "not support|unsupported|requires"},

    {&kTorchLacksGpu, kDecides, kGpu,
     "is not compatible with the current PyTorch installation|PyTorch no longer supports this GPU|"
     "minimum cuda capability supported by this library|CCs this version of PyTorch was built for"},
    {&kTorchLacksGpu, kDecides, kGpu, "Maximum cuda capability supported by this version of PyTorch",
     "", kCapabilities},
    {&kNoImage, kDecides, kGpu, "has no device code compatible with"},
    {&kNoImage, kPoints, kGpu, "ggml-cuda.cu was compiled for"},
    {&kNoImage, kDecides, kAny, "likely mismatch of architecture"},
    {&kNoImage, kDecides, kGpu, "compiled for compute capability", "not supported by CUDA"},
    // TensorFlow goes on to compile its PTX, which may work.
    {&kNoImage, kPoints, kGpu, "was not built with CUDA kernel binaries compatible"},
    {&kNoImage, kPoints, kAny,
     "was not compiled for|not compiled for SM|was built for sm|minimum required cuda capability|"
     "kernel is for sm"},
    {&kNeedsTargetSuffix, kPoints, kGpu,
     "arch conditional MMA instruction used without targeting|without CUTE_ARCH_TMA_SM90_ENABLED|"
     "without CUTE_ARCH_MMA_SM90A_ENABLED"},

    // A program refuses the GPU's architecture in so many words.
    {&kNeedsAmpere, kDecides, kGpu, "only supports Ampere GPUs or newer"},
    {&kNeedsAmpere, kPoints, kGpu,
     "FlashAttention only supports Ampere|expected is_sm80|expected is_sm8x|expected is_sm90"},
    {&kNeedsBfloat16, kDecides, kGpu,
     "bfloat16 is only supported on GPUs with compute capability|"
     "current CUDA device does not support bfloat16|bfloat16 is only supported on Ampere"},
    {&kNeedsBfloat16, kPoints, kGpu, "your setup doesn't support bf16/gpu|bf16 is only supported on A100"},
    {&kNeedsFp8, kDecides, kGpu,
     "fp8e4nv not supported in this architecture|fp8e4nv data type is not supported on CUDA arch|"
     "f8e4m3nv is only supported on compute capability|"
     "_scaled_mm is only supported on CUDA devices with compute capability"},
    {&kNeedsFastHalf, kPoints, kGpu,
     "do not support efficient float16 computation|do not support efficient int8_float16 computation"},
    {&kTooOldForTriton, kDecides, kGpu,
     "too old to be supported by the triton GPU compiler|Triton only supports devices of CUDA capability"},
    {&kRefusedGpu, kDecides, kGpu,
     "is not supported by this TensorRT release|num_ctas > 1 requires NVIDIA SM90|"
     "is not supported for the current GPU. Minimum capability|"
     "scheme is not supported for the current GPU|FlashInfer requires GPUs with sm75|"
     "FlashInfer requires sm75|only supports Hopper GPUs or newer|only supports Turing GPUs or newer"},
    {&kRefusedGpu, kPoints, kGpu,
     "requires device with capability|no compiled cutlass_scaled_mm|unsupported CUDA architecture|"
     "not implemented for SM|unsupported SM|no implemented fp8_blockwise_scaled_mm|"
     "is not compatible with devices with SM|ErrorArchMismatch"},
    {&kRefusedGpu, kPoints, kAny, "compute capability|cuda capability|unsupported architecture",
     "requires|required|only supported|only supports|not supported|unsupported|too old"},
    {&kHopperOnly, kPoints, kGpu,
     "hopper/flash_fwd_launch_template|hopper/flash_bwd_launch_template|cutlass_scaled_mm_sm90"},
    {&kHopperOnly, kPoints, kGpu, "wgmma", "not supported on|cannot be compiled"},

    {&kOldDriver, kDecides, kGpu, "NVIDIA driver on your system is too old|unsatisfied condition: cuda"},
    {&kOldDriver, kDecides, kAny,
     "driver is too old|driver version is too old|please update your driver to a newer version|"
     "requires a newer driver"},
    {&kOldDriver, kPoints, kAny,
     "please update your driver|upgrade your NVIDIA driver|update your NVIDIA driver"},
    {&kOldDriver, kHint, kGpu, "older than the ptxas CUDA version|older than the PTX compiler version"},
    // The driver's JIT and a stale ptxas word this alike; only the JIT calls its input an application.
    {&kNewPtx, kPoints, kGpu, "unsupported .version", "ptxas application|cuLink|cuModuleLoad|JIT"},
    {&kOldPtxas, kPoints, kGpu, "unsupported .version", "current version is"},
    // From CUDA 12.8, ggml is built with --compress-mode.
    raised_by("ggml", 200, &kDriverCannotUnpack),
    raised_by("Triton Error", 200, &kTritonNewerThanDriver),

    {&kMisaligned, kExplainsFault, kGpu, "is misaligned", "=========     Address|========= Address"},
    {&kMisaligned, kExplainsFault, kGpu, "misaligned shared or local address"},
    {&kMisaligned, kPoints, kAny,
     "misaligned operand|not correctly aligned|not properly aligned|must be aligned|byte aligned|"
     "is not aligned|misaligned pointer|unaligned access", "error|fail|assert|must"},
    {&kPitch, kPoints, kGpu, "CreateTextureObject|BindTexture|TexObjectCreate|TensorMapEncode", kBadValue},

    {&kStackOverflow, kExplainsFault, kGpu,
     "lane user stack overflow|warp hardware stack overflow|device hardware stack overflow|"
     "lane syscall stack overflow|warp stack overflow|warp user stack overflow"},
    {&kStackOverflow, kExplainsFault, kGpu, "stack overflow", "========= Stack overflow"},
    {&kStackOverflow, kPoints, kGpu, "invalid __local__"},
    {&kStackOverflow, kPoints, kGpu, "cannot be statically determined", "stack size"},
    {&kStackOverflow, kHint, kGpu, "cudaLimitStackSize|recursion|recursive|stack size"},
    {&kStackReserve, kPoints, kGpu, "cudaLimitStackSize|CU_LIMIT_STACK_SIZE", "out of memory|invalid"},
    {&kStackReserve, kPoints, kGpu, "too much local memory|too much local data|local memory limit exceeded"},
    {&kStackReserve, kPoints, kGpu, "LaunchKernel|kernel launch", "out of memory|MemoryAllocation"},

    // PyTorch, CuPy, XLA, CUDA.jl, Kokkos, ggml and RMM each name the allocation that failed.
    {&kOutOfMemory, kDecides, kGpu,
     "CUDA out of memory. Tried to allocate|out of GPU memory trying to allocate|"
     "Cuda memory space failed to allocate", "", kAllocation},
    {&kOutOfMemory, kDecides, kGpu, "out of memory while trying to allocate", "RESOURCE_EXHAUSTED",
     kAllocation},
    {&kOutOfMemory, kDecides, kAny, "out of memory allocating|ran out of memory trying to allocate", "",
     kAllocation},
    {&kOutOfMemory, kDecides, kAny, "OOM when allocating tensor"},
    {&kOutOfMemory, kDecides, kGpu, "cudaMalloc failed: out of memory"},
    {&kOutOfMemory, kPoints, kAny, "failed to allocate|unable to allocate|cudaMalloc|cuMemAlloc|bad_alloc",
     "out of memory|MemoryAllocation|device memory|GPU memory|CUDA0", kAllocation},
    {&kOutOfMemory, kPoints, kGpu,
     "failed to allocate memory for requested buffer of size|allocation on device|"
     "Dst tensor is not initialized"},
    {&kNoRoomForCache, kPoints, kGpu,
     "no available memory for the cache blocks|number of tokens that can be stored in KV cache|"
     "larger than the available KV cache memory|failed to allocate buffer for kv cache|"
     "please try to increase --mem-fraction-static"},
    {&kPoolTooLarge, kPoints, kGpu, "is less than desired GPU memory utilization"},
    raised_by("AMReX_Arena", 2, &kPoolTooLarge),
    raised_by("of pinned memory|cudaHostAlloc|cudaMallocHost|cudaHostRegister|cuMemHostAlloc|"
              "in pin memory thread", 2, &kPinnedMemory),
    {&kLibraryCannotStart, kSuggests, kGpu,
     "CUBLAS_STATUS_NOT_INITIALIZED|CUDNN_STATUS_NOT_INITIALIZED|could not create cudnn handle|"
     "failed to create cublas handle|failed to get convolution algorithm|"
     "unable to find a valid cuDNN algorithm"},
    {&kUncheckedAllocation, kPoints, kGpu,
     "address 0x0 is out of bounds|address 0x00000000 is out of bounds|cudaLimitMallocHeapSize|"
     "out of dynamic GPU memory"},

    {&kParameters, kDecides, kGpu,
     "too much parameter memory|formal parameter space overflowed|too much parameter space|"
     "too much data for parameters", "", kParameterBytes},
    {&kParameters, kDecides, kAny, "kernel arguments exceed|kernel parameters exceed", "", kParameterBytes},
    {&kParameters, kPoints, kAny, "parameter size|kernel parameter|kernel parameters|kernel arguments|"
     "argument size|functor size|parameter space", kTooMuch},

    {&kIndexOverflow, kPoints, kGpu, "canUse32BitIndexMath|32-bit indexing|32-bit index math|more than 1EB"},
    {&kIndexOverflow, kPoints, kAny,
     "does not fit in int|INT_MAX|integer out of range|integer overflow|int32 overflow|"
     "converted to type int without overflow|converted to type int32_t without overflow|"
     "greater than maximum|fit in a 32-bit|out of integer limits"},
    {&kIndexOverflow, kHint, kGpu, "2147483647|2147483648|4294967295|4294967296"},

    {&kWatchdog, kPoints, kGpu,
     "display driver stopped responding|nvlddmkm stopped responding|TdrDelay|GPU is probably locked"},
    {&kWatchdog, kHint, kGpu, "run time limit on kernels: yes|WDDM"},

    {&kCompilerFault, kDecides, kGpu,
     "NVVM_ERROR_COMPILATION|segmentation fault in ptxas|two non-generic address spaces"},
    {&kCompilerFault, kDecides, kGpu, "internal compiler error|died due to signal|broken module found",
     kGpuCompilers},
    {&kCompilerFault, kDecides, kAny, "LLVM error", "cannot|broken|unsupported|invalid|failed|undefined"},
    {&kCompilerFault, kSuggests, kGpu,
     "ptxas fatal|ptxas error|nvcc fatal|nvlink error|nvlink fatal|ptxas exited with|"
     "NVRTC_ERROR_COMPILATION|InvalidIRError|internal Triton PTX codegen error|PassManager::run failed|"
     "failed to compile PTX|nvrtc error|nvcc error"},
    {&kBuildFailed, kSuggests, kGpu,
     "detected in the compilation of|nvcc' failed with exit|nvcc.exe' failed with exit|"
     ".cu.o: No such file"},
    {&kUnknownTarget, kDecides, kGpu,
     "is not defined for option 'gpu-name'|is not defined for option 'gpu-architecture'|"
     "unsupported gpu architecture|invalid value for --gpu-architecture|unknown CUDA arch|"
     "does not support .target|unsupported .target"},
    {&kUnknownTarget, kDecides, kGpu, "is not a recognized processor for this target", "'sm_"},
    {&kUnknownTarget, kDecides, kAny, "is an unsupported option"},
    {&kTargetTooOld, kPoints, kGpu,
     "requires .target|not supported on .target|requires PTX ISA .version|"
     "cannot be compiled for architecture"},
    {&kHostCompiler, kDecides, kGpu,
     "unsupported GNU version! gcc|unsupported Microsoft Visual Studio version! Only|"
     "unsupported clang version! clang|greater than the maximum required version by CUDA"},
    {&kToolkitNotTorchs, kDecides, kGpu,
     "mismatches the version that was used to compile|"
     "version of Cuda that does not match the version used to compile|"
     "does not match the version torch was compiled with"},
    {&kExtensionNotTorchs, kPoints, kGpu,
     "operator torchvision::nms does not exist|were compiled with different CUDA|"
     "xFormers can't load C++/CUDA extensions"},
    {&kExtensionNotTorchs, kPoints, kGpu, "undefined symbol", "_ZN3c10|_ZNK3c10|_ZN2at|_ZNK2at|_ZN5torch"},
    {&kShadowedLibrary, kPoints, kGpu,
     "undefined symbol: __nvJitLink|cuDNN version incompatibility|but source was compiled with|"
     "SUBLIBRARY_VERSION_MISMATCH|SUBLIBRARY_LOADING_FAILED|CUDNN_STATUS_VERSION_MISMATCH"},
    {&kShadowedLibrary, kPoints, kGpu, "undefined symbol|not defined in file",
     "libcudnn|libcublas|libcusparse|libcudart|: nccl|: cublas|: cudnn"},
    {&kShadowedLibrary, kSuggests, kGpu,
     "unable to find an engine to execute this computation|DNN library initialization failed|"
     "dnn != nullptr"},
    {&kMixedToolkits, kDecides, kGpu, "failed to open libnvrtc-builtins|NVVM_ERROR_IR_VERSION_MISMATCH"},
    {&kMixedToolkits, kPoints, kGpu, "newer than toolkit|ERROR_NVVM_COMPILE"},
    {&kNoLibdevice, kDecides, kGpu, "libdevice not found"},
    {&kNoLibdevice, kPoints, kGpu, "can't find libdevice|missing libdevice"},
    {&kNoToolkit, kPoints, kGpu,
     "CUDA_HOME environment variable is not set|CUDA_HOME does not exist|no CUDA toolset found|"
     "no CMAKE_CUDA_COMPILER could be found|CUDA Toolkit not found|could not find nvcc|nvcc not found|"
     "nvcc: command not found|nvcc was not found|cannot find ptxas|libNVVM cannot be found|"
     "couldn't find a suitable version of ptxas|cuda_runtime.h: No such file|cuda.h: No such file|"
     "cuda_runtime_api.h: No such file"},
    {&kNoToolkit, kPoints, kGpu, "bin/nvcc", "no such file or directory: '|nvcc: not found|nvcc: no such file"},
    {&kNoLinkLibrary, kPoints, kGpu, "cannot find -lcuda|libcuda.so cannot found"},
    {&kNoHostTools, kPoints, kAny, "failed to find C compiler|Python.h: No such file"},

    // TensorFlow warns of such libraries and goes on, so only what stops a program counts.
    {&kMissingLibrary, kSuggests, kGpu,
     "libcudart|libcublas|libcublasLt|libcudnn|libnvrtc|libcufft|libcusparse|libcusolver|libcurand|"
     "libnccl|libcupti|libnvinfer|libcusparseLt|libnvJitLink|cublas64|cublasLt64|cudart64|cudnn64|"
     "cudnn_ops64|cudnn_ops_infer64", kCannotLoad},
    {&kMissingLibrary, kSuggests, kGpu,
     "cannot dlopen some GPU libraries|failed to create CUDAExecutionProvider|"
     "CUDA_PATH is set but CUDA wasn't able to be loaded"},
    {&kNoDriver, kSuggests, kGpu, "libcuda.so|libnvidia-ml.so", kCannotLoad},
    {&kBuiltWithoutCuda, kDecides, kGpu, "Torch not compiled with CUDA enabled"},
    {&kBuiltWithoutCuda, kPoints, kGpu,
     "CUDA-enabled jaxlib is not installed|compiled without GPU support|not compiled with GPU support|"
     "not compiled with CUDA support|not compiled with GPU offload support|"
     "'CUDAExecutionProvider' is not in available provider names|compile ONNXRuntime with CUDA"},

    {&kIndexOutOfRange, kExplainsFault, kGpu,
     "srcIndex < srcSelectDimSize|index out of bounds|vectorized gather kernel index", "thread: ["},
    {&kLabelOutOfRange, kExplainsFault, kGpu, "t >= 0 && t < n_classes|cur_target < n_classes"},
    {&kNotAProbability, kExplainsFault, kGpu,
     "input_val >= zero && input_val <= one|target_val >= zero && target_val <= one"},
    {&kNotAProbability, kExplainsFault, kAny, "probability tensor contains either"},
    {&kAssertion, kExplainsFault, kGpu, "assertion", "], thread: ["},
    {&kAssertion, kExplainsFault, kGpu,
     "exception was thrown during kernel execution|BoundsError was thrown during kernel execution"},
    {&kAssertion, kExplainsFault, kAny, "Kokkos::View ERROR: out of bounds access"},
    {&kOutOfBounds, kPoints, kGpu, "invalid __global__"},
    {&kOutOfBounds, kPoints, kAny, "is out of bounds|out-of-bounds array access"},
    {&kOutOfBounds, kExplainsFault, kGpu, "uninitialized __global__ memory read"},
    {&kRace, kExplainsFault, kGpu, "race reported between|hazard detected|barrier error detected",
     "========="},
    {&kHostOnlyCall, kPoints, kGpu, "calling a __host__ function|20011-D|20014-D"},
    {&kBadArgument, kPoints, kGpu, "cudaMemcpy|cudaMemset|cudaFree|cuMemcpy|cuMemFree", kBadValue},
    {&kWrongArguments, kHint, kGpu, "pycuda|jcuda|managedCuda"},
    {&kForked, kDecides, kGpu, "cannot re-initialize CUDA in forked subprocess"},
    {&kNoSuchDevice, kPoints, kGpu, "duplicate GPU detected|device >= 0 && device < num_gpus"},
    // Libraries pass on a kernel's fault, or their own, under one name.
    {&kOutOfBounds, kSuggests, kAny,
     "STATUS_EXECUTION_FAILED|STATUS_INTERNAL_ERROR|STATUS_MAPPING_ERROR|cuBlas call failed status"},

    {&kFellOffBus, kPoints, kGpu,
     "has fallen off the bus|GPU is lost|unable to determine the device handle for GPU|"
     "timeout waiting for RPC from GSP|response from GPU0 GSP|GPU requires reset"},
    {&kBadHardware, kPoints, kGpu,
     "uncorrectable double bit error|row remapper error|over nvlink or a hardware error"},
    {&kDriverNotLoaded, kPoints, kGpu,
     "couldn't communicate with the NVIDIA driver|nvml error: driver not loaded|"
     "failed to initialize NVML: driver not loaded"},
    {&kNoContainerToolkit, kPoints, kGpu, "could not select device driver", "gpu"},
    {&kNoContainerToolkit, kPoints, kGpu, "invalid runtime name: nvidia|unresolvable CDI devices nvidia"},
    raised_by("nvidia-container-cli", 999, &kDriverStuck),
    raised_by("custom_all_reduce", 1, &kNoPeerAccess),
    {&kContainerLostGpu, kPoints, kGpu, "failed to initialize NVML: unknown error"},
    {&kNoHostSharedMemory, kPoints, kGpu, "/dev/shm/nccl", "error|fail|no space"},
};

constexpr FalseAlarm kFalseAlarms[] = {
    {"insufficient shared memory (shm)|dataloader's workers are out of shared memory|"
     "unable to allocate shared memory(shm)",
     "the shared memory that ran out is the host's /dev/shm, not the GPU's: start the container with "
     "a larger --shm-size or --ipc=host, or use fewer DataLoader workers"},
    {"DefaultCPUAllocator|out of memory: Killed process",
     "the memory that ran out is the host's, not the GPU's"},
    {"runtime error: load of misaligned address|runtime error: store to misaligned address|"
     "runtime error: member access within misaligned address",
     "UndefinedBehaviorSanitizer found this misaligned address in host code, not in a kernel"},
    {"unable to register cuDNN factory|unable to register cuFFT factory|"
     "unable to register cuBLAS factory",
     "\"Unable to register ... factory\" is harmless: TensorFlow registers those libraries twice, and "
     "goes on to use the GPU"},
    {"TF-TRT Warning", "TensorFlow's warning about TensorRT is harmless, unless you use TF-TRT"},
    {"NUMA node read from SysFS had negative value|could not open file to read NUMA node",
     "the message about the NUMA node is harmless"},
    {"not enough SMs to use max_autotune_gemm",
     "\"Not enough SMs\" is harmless: Inductor uses cuBLAS in place of its own matrix kernels"},
    {"has a minor version mismatch with the version that was used to compile",
     "a toolkit of another minor version than PyTorch's is usually harmless"},
    {"older than the ptxas CUDA version|older than the PTX compiler version",
     "XLA's warning that the driver is older than ptxas is harmless: it only compiles more slowly"},
    {"registers are spilled to local memory",
     "spilled registers make a kernel slower, and do not make it fail"},
    {"will likely result in GPU under-utilization",
     "Numba's warning about a small grid concerns speed alone"},
    {"Torch was not compiled with flash attention",
     "PyTorch uses another attention kernel in place of FlashAttention, which is only slower"},
    {"Flash Attention is disabled as it requires",
     "the warning that Flash Attention is disabled is harmless: a slower attention kernel is used"},
    {"a matching Triton is not available",
     "xformers' warning about Triton is harmless: it only leaves out some optimisations"},
    {"attempting to run cuBLAS, but there was no current CUDA context",
     "the warning that cuBLAS had no context is harmless: PyTorch sets one and goes on"},
    {"support for offline compilation for architectures prior to",
     "nvcc's warning about old architectures is harmless: -Wno-deprecated-gpu-targets hides it"},
    {"driver shutting down|cudaErrorCudartUnloading|CUDA_ERROR_DEINITIALIZED",
     "\"driver shutting down\" comes from a destructor that calls CUDA as the process exits; it is "
     "harmless if the work was done, and otherwise follows an earlier error"},
};
// clang-format on

}  // namespace

std::span<const Symptom> symptoms() { return kSymptoms; }

std::span<const FalseAlarm> false_alarms() { return kFalseAlarms; }

}  // namespace gpuprobe
