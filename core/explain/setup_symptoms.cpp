#include "core/explain/symptoms.hpp"

namespace gpuprobe {
namespace symptom_table {
namespace {

constexpr std::string_view kCannotLoad =
    "ImportError|OSError|while loading shared libraries|failed to load|could not load library|"
    "load library failed|cannot load|could not find module|error loading|"
    "unable to load|could not locate|cannot be loaded|CuPy failed|which is missing";
constexpr std::string_view kGpuCompilers = "ptxas|nvcc|cicc|nvvm|nvptx|nvrtc|triton";

// clang-format off
constexpr Symptom kSetupSymptoms[] = {
    {&kTorchLacksGpu, kDecides, kGpu, "PyTorch",
     "is not compatible with the current PyTorch installation|"
     "PyTorch no longer supports this GPU|minimum cuda capability supported by this library|"
     "CCs this version of PyTorch was built for"},
    {&kTorchLacksGpu, kDecides, kGpu, "PyTorch",
     "Maximum cuda capability supported by this version of PyTorch", "", kCapabilities},
    {&kNoImage, kDecides, kGpu, kModelLabelled, "has no device code compatible with"},
    {&kNoImage, kPoints, kGpu, kModelLabelled, "ggml-cuda.cu was compiled for"},
    {&kNoImage, kDecides, kAny, "Kokkos", "likely mismatch of architecture"},
    {&kNoImage, kDecides, kGpu, "Kokkos", "compiled for compute capability", "not supported by CUDA"},
    // TensorFlow goes on to compile its PTX, which may work.
    {&kNoImage, kPoints, kGpu, kModelLabelled, "was not built with CUDA kernel binaries compatible"},
    {&kNoImage, kPoints, kAny, "PyTorch",
     "was not compiled for|not compiled for SM|was built for sm|minimum required cuda capability|"
     "kernel is for sm"},
    {&kNeedsTargetSuffix, kPoints, kGpu, "FlashAttention",
     "arch conditional MMA instruction used without targeting|without CUTE_ARCH_TMA_SM90_ENABLED|"
     "without CUTE_ARCH_MMA_SM90A_ENABLED"},

    // A program refuses the GPU's architecture in so many words.
    {&kNeedsAmpere, kDecides, kGpu, "FlashAttention", "only supports Ampere GPUs or newer"},
    {&kNeedsAmpere, kPoints, kGpu, "CTranslate2",
     "FlashAttention only supports Ampere|expected is_sm80|expected is_sm8x|expected is_sm90"},
    {&kNeedsBfloat16, kDecides, kGpu, "PyTorch, vLLM",
     "bfloat16 is only supported on GPUs with compute capability|"
     "current CUDA device does not support bfloat16|bfloat16 is only supported on Ampere"},
    {&kNeedsBfloat16, kPoints, kGpu, "PyTorch",
     "bf16 mixed precision requires|are not supported on GPUs with compute capability < 8.0|"
     "is only supported for CUDA devices with compute capability 8.0|"
     "your setup doesn't support bf16/gpu|bf16 is only supported on A100"},
    {&kNeedsFp8, kDecides, kGpu, "PyTorch",
     "fp8e4nv not supported in this architecture|fp8e4nv data type is not supported on CUDA arch|"
     "f8e4m3nv is only supported on compute capability|"
     "_scaled_mm is only supported on CUDA devices with compute capability"},
    {&kNeedsFastHalf, kPoints, kGpu, kModelLabelled,
     "do not support efficient float16 computation|"
     "do not support efficient int8_float16 computation"},
    {&kTooOldForTriton, kDecides, kGpu, "PyTorch",
     "too old to be supported by the triton GPU compiler|"
     "Triton only supports devices of CUDA capability"},
    {&kNeedsBfloat16, kPoints, kGpu, kModelLabelled, "CUDA_R_16BF", "STATUS_NOT_SUPPORTED"},
    {&kEngineForOtherGpu, kDecides, kGpu, "TensorRT",
     "engine plan file is generated on an incompatible device"},
    {&kNoAttentionKernel, kPoints, kGpu, "PyTorch, vLLM",
     "no available kernel. Aborting execution|no operator found for memory_efficient_attention|"
     "no kernel found to launch|no valid attention backend found|"
     "FlashAttention only support fp16 and bf16|only supports head dimension at most"},
    {&kNoAttentionKernel, kPoints, kGpu, "vLLM",
     "is not valid for this configuration", "selected backend"},
    {&kRefusedGpu, kDecides, kGpu, "FlashInfer, Triton",
     "is not supported by this TensorRT release|num_ctas > 1 requires NVIDIA SM90|"
     "is not supported for the current GPU. Minimum capability|"
     "scheme is not supported for the current GPU|FlashInfer requires GPUs with sm75|"
     "FlashInfer requires sm75|only supports Hopper GPUs or newer|"
     "only supports Turing GPUs or newer"},
    {&kRefusedGpu, kPoints, kGpu, "PyTorch, Ollama",
     "is less than the minimum supported by NVRTC|ignoring visible gpu device|"
     "compute capability not in compiled architectures|"
     "cuSPARSELt not supported on your machine|requires device with capability|"
     "no compiled cutlass_scaled_mm|unsupported CUDA architecture|not implemented for SM|"
     "unsupported SM|no implemented fp8_blockwise_scaled_mm|"
     "is not compatible with devices with SM|ErrorArchMismatch"},
    {&kRefusedGpu, kPoints, kAny, "FlashAttention",
     "compute capability|cuda capability|unsupported architecture",
     "requires|required|only supported|only supports|not supported|unsupported|too old"},
    {&kHopperOnly, kPoints, kGpu, kModelLabelled,
     "hopper/flash_fwd_launch_template|hopper/flash_bwd_launch_template|cutlass_scaled_mm_sm90"},
    {&kHopperOnly, kPoints, kGpu, kModelLabelled, "wgmma", "not supported on|cannot be compiled"},

    {&kOldDriver, kDecides, kGpu, "PyTorch",
     "NVIDIA driver on your system is too old|unsatisfied condition: cuda"},
    {&kOldDriver, kDecides, kAny, kModelLabelled,
     "driver is too old|driver version is too old|please update your driver to a newer version|"
     "requires a newer driver"},
    {&kOldDriver, kPoints, kAny, "Ollama",
     "does not support the required nvenc API version|NVIDIA driver too old|"
     "NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER|CUDA driver too old|please update your driver|"
     "upgrade your NVIDIA driver|update your NVIDIA driver"},
    {&kDriverMismatch, kPoints, kGpu, "PyTorch",
     "NVRM: API mismatch|does not match DSO version|nvmlInit_v2_() INTERNAL ASSERT FAILED"},
    {&kOldDriver, kHint, kGpu, kModelLabelled,
     "older than the ptxas CUDA version|older than the PTX compiler version"},
    // The driver's JIT and a stale ptxas word this alike; only the JIT calls its input an application.
    {&kNewPtx, kPoints, kGpu, "CUDA",
     "unsupported .version", "ptxas application|cuLink|cuModuleLoad|JIT"},
    {&kOldPtxas, kPoints, kGpu, "CUDA", "unsupported .version", "current version is"},
    // From CUDA 12.8, ggml is built with --compress-mode.
    raised_by(kModelLabelled, "ggml", 200, &kDriverCannotUnpack),
    raised_by(kModelLabelled, "Triton Error", 200, &kTritonNewerThanDriver),

    {&kCompilerKilled, kDecides, kGpu, kModelLabelled,
     "'cicc' died due to signal 9|'ptxas' died due to signal 9"},
    {&kCompilerKilled, kPoints, kAny, kModelLabelled, "killed signal terminated program cc1plus"},
    {&kCompilerFault, kDecides, kGpu, kModelLabelled,
     "NVVM_ERROR_COMPILATION|segmentation fault in ptxas|two non-generic address spaces"},
    {&kCompilerFault, kDecides, kGpu, "CUDA",
     "internal compiler error|died due to signal|broken module found", kGpuCompilers},
    {&kCompilerFault, kDecides, kAny, kModelLabelled,
     "LLVM error", "cannot|broken|unsupported|invalid|failed|undefined"},
    {&kCompilerFault, kSuggests, kGpu, "Triton",
     "ptxas fatal|ptxas error|nvcc fatal|nvlink error|nvlink fatal|ptxas exited with|"
     "NVRTC_ERROR_COMPILATION|InvalidIRError|internal Triton PTX codegen error|"
     "PassManager::run failed|failed to compile PTX|nvrtc error|nvcc error"},
    {&kBuildFailed, kSuggests, kGpu, kModelLabelled,
     "detected in the compilation of|nvcc' failed with exit|nvcc.exe' failed with exit|"
     ".cu.o: No such file"},
    {&kUnknownTarget, kDecides, kGpu, "CUDA, Ollama",
     "is not defined for option 'gpu-name'|is not defined for option 'gpu-architecture'|"
     "invalid value for --gpu-architecture|unknown CUDA arch|"
     "does not support .target|unsupported .target"},
    {&kUnknownTarget, kDecides, kGpu, kModelLabelled,
     "is not a recognized processor for this target", "'sm_"},
    // Programs use these words too, for a GPU that they have no kernel for.
    {&kUnknownTarget, kDecides, kGpu, "CUDA", "unsupported gpu architecture", "nvcc|'compute_|'sm_"},
    {&kUnknownTarget, kDecides, kAny, "CUDA", "is an unsupported option"},
    {&kTargetTooOld, kPoints, kGpu, "CUDA",
     "CUDA atomics are only supported for sm|"
     "CUDA synchronization primitives are only supported for sm|requires .target|"
     "not supported on .target|requires PTX ISA .version|cannot be compiled for architecture"},
    {&kTargetTooOld, kPoints, kGpu, kModelLabelled,
     "atomicAdd|__hfma|__hfma2|__hadd2|__hmul2|__dp4a|__ldg|__nanosleep|__match_any_sync|"
     "__reduce_add_sync|__bfloat162float", "is undefined|no instance of overloaded"},
    {&kHostHeaders, kPoints, kAny, kModelLabelled,
     "parameter packs not expanded with|"
     "exception specification is incompatible with that of previous function|"
     "STL1002: Unexpected compiler version|identifier _Float32 is undefined|"
     "identifier _Float128 is undefined|amxtileintrin.h", "error"},
    {&kNoHostCompiler, kPoints, kGpu, "CUDA, PyTorch",
     "cannot find compiler 'cl.exe' in PATH|failed to preprocess host compiler properties|"
     "host compiler targets unsupported OS|Ninja is required to load C++ extensions"},
    {&kNoHostCompiler, kPoints, kAny, "PyTorch",
     "cannot execute 'cc1plus'|error trying to exec 'cc1plus'|"
     "Microsoft Visual C++ 14.0 or greater is required|Compiler: cl is not found|"
     "no working C++ compiler found|Command '['where', 'cl']' returned"},
    {&kOldCppStandard, kPoints, kGpu, kModelLabelled,
     "compatible compiler is required to use ATen|compatible compiler is required to use PyTorch|"
     "you need C++14 to compile PyTorch|you need C++17 to compile PyTorch|"
     "Thrust requires at least C++|CUB requires at least C++|libcu++ requires at least C++",
     "error"},
    {&kRemovedApi, kPoints, kGpu, "CUDA",
     "THC/THC.h|THCNumerics.cuh|THCState_getCurrentStream|THCudaMalloc|THCCeilDiv|AT_CHECK|"
     "cudaBindTexture|cudaBindTextureToArray|cudaUnbindTexture|cudaThreadSynchronize|nvToolsExt.h",
     "no such file|cannot open include|not declared|is undefined"},
    {&kRemovedApi, kPoints, kGpu, "CUDA",
     "texture is not a template|struct cudaDeviceProp' has no member|"
     "class cudaDeviceProp has no member|torch.utils.ffi is deprecated|"
     "without '.sync' is not supported|DeprecatedTypeProperties' to 'c10::ScalarType"},
    {&kOldCMake, kPoints, kGpu, kModelLabelled,
     "requires the language dialect CUDA|CMAKE_CUDA17_EXTENSION_COMPILE_OPTION|"
     "CMAKE_CUDA20_EXTENSION_COMPILE_OPTION|CUDA_cublas_device_LIBRARY|CUDA_nppi_LIBRARY"},
    {&kCMakeTestFailed, kSuggests, kGpu, kModelLabelled,
     "CMakeCUDACompilerId.cu failed|failed to detect a default CUDA architecture|"
     "nvcc is not able to compile a simple test|CUDA compiler identification is unknown"},
    {&kNoToolkit, kPoints, kGpu, kModelLabelled, "nvcc is not a full path to an existing compiler"},
    {&kNotLinked, kSuggests, kGpu, kModelLabelled, "undefined reference to|unresolved external symbol",
     "`cu|'cu|__cuda|symbol cu|`nvrtc|`nccl"},
    {&kNotLinked, kPoints, kGpu, "CUDA",
     "unresolved extern function|undefined symbol: __cudaRegisterLinkedBinary"},
    {&kOldPtxas, kPoints, kGpu, kModelLabelled,
     "is known to miscompile XLA code|ptxas too old|ptxas does not support CC"},
    {&kNoTargetChosen, kPoints, kGpu, "Kokkos",
     "arch_list[-1] += '+PTX'|CUDA_ARCHITECTURES is set to native, but no|"
     "CUDA_ARCHITECTURES is empty for target|CMAKE_CUDA_ARCHITECTURES must be non-empty|"
     "no NVIDIA GPU architecture currently enabled"},
    {&kHostCompiler, kDecides, kGpu, "CUDA",
     "less than the minimum required version by CUDA|unsupported GNU version! gcc|"
     "unsupported Microsoft Visual Studio version! Only|unsupported clang version! clang|"
     "greater than the maximum required version by CUDA"},
    {&kToolkitNotTorchs, kDecides, kGpu, "PyTorch",
     "mismatches the version that was used to compile|"
     "version of Cuda that does not match the version used to compile|"
     "does not match the version torch was compiled with"},
    {&kExtensionNotTorchs, kPoints, kGpu, "xformers",
     "couldn't load custom C++ ops|was built for a different version of PyTorch|"
     "skipping import of cpp extensions due to incompatible torch version|"
     "operator torchvision::nms does not exist|were compiled with different CUDA|"
     "xFormers can't load C++/CUDA extensions"},
    {&kExtensionNotTorchs, kPoints, kGpu, kModelLabelled,
     "undefined symbol", "_ZN3c10|_ZNK3c10|_ZN2at|_ZNK2at|_ZN5torch"},
    {&kExtensionNotTorchs, kPoints, kGpu, kModelLabelled,
     "libtorch_cuda|libc10_cuda|libtorch_cuda_cu|libtorch_cuda_cpp|libtorch_cpu|libc10",
     "cannot open shared object"},
    {&kExtensionNotBuilt, kPoints, kAny, "Detectron2",
     "cannot import name '_C'|name '_C' is not defined|CUDA extension not installed|"
     "failed to load custom C++ ops"},
    {&kEngineForOtherRelease, kPoints, kGpu, "TensorRT",
     "engine plan file is not compatible with this version|serialized engine version|"
     "magic tag does not match"},
    {&kPackagesOutOfStep, kPoints, kGpu, "CuPy, JAX, NCCL",
     "multiple CuPy packages are installed|version JAX was built against|"
     "mismatched NCCL version detected|is not compatible with the installed jaxlib version"},
    {&kShadowedLibrary, kPoints, kGpu, "cuDNN, PyTorch",
     "invalid handle. Cannot load symbol|NOT_SUPPORTED_INCOMPATIBLE_CUDART|"
     "SUBLIBRARY_UNAVAILABLE|undefined symbol: __nvJitLink|cuDNN version incompatibility|"
     "but source was compiled with|SUBLIBRARY_VERSION_MISMATCH|SUBLIBRARY_LOADING_FAILED|"
     "CUDNN_STATUS_VERSION_MISMATCH"},
    {&kShadowedLibrary, kPoints, kGpu, kModelLabelled,
     "undefined symbol|not defined in file",
     "libcudnn|libcublas|libcusparse|libcudart|: nccl|: cublas|: cudnn"},
    {&kShadowedLibrary, kSuggests, kGpu, "PyTorch",
     "unable to find an engine to execute this computation|DNN library initialization failed|"
     "dnn != nullptr"},
    {&kMixedToolkits, kDecides, kGpu, kModelLabelled,
     "failed to open nvrtc-builtins|failed to open libnvrtc-builtins|"
     "NVVM_ERROR_IR_VERSION_MISMATCH"},
    {&kMixedToolkits, kPoints, kGpu, "CUDA, FlashAttention",
     "CUDA compiler and CUDA toolkit headers are incompatible|"
     "is incompatible with target ABI version|cannot be linked due to version mismatch|"
     "is only supported on CUDA 11|is only supported on CUDA 12|newer than toolkit|"
     "ERROR_NVVM_COMPILE"},
    {&kNoLibdevice, kDecides, kGpu, kModelLabelled, "libdevice not found"},
    {&kNoLibdevice, kPoints, kGpu, kModelLabelled, "can't find libdevice|missing libdevice"},
    {&kNoToolkit, kPoints, kGpu, "PyTorch, CuPy",
     "CUDA was not found on the system|CUDA path could not be detected|"
     "could NOT find CUDA (missing|"
     "could not find CUDAToolkit|specify CUDA_TOOLKIT_ROOT_DIR|nvcc: No such file|"
     "nvcc is not recognized as|no PTX compilation provider is available|couldn't invoke ptxas|"
     "cannot open source file cuda_fp16.h|cuda_fp16.h: No such file|cublas_v2.h: No such file|"
     "cusparse.h: No such file|nv/target: No such file|CUDA_HOME environment variable is not set|"
     "CUDA_HOME does not exist|no CUDA toolset found|no CMAKE_CUDA_COMPILER could be found|"
     "CUDA Toolkit not found|could not find nvcc|nvcc not found|nvcc: command not found|"
     "nvcc was not found|cannot find ptxas|libNVVM cannot be found|"
     "couldn't find a suitable version of ptxas|cuda_runtime.h: No such file|"
     "cuda.h: No such file|cuda_runtime_api.h: No such file"},
    {&kNoToolkit, kPoints, kGpu, kModelLabelled,
     "bin/nvcc", "no such file or directory: '|nvcc: not found|nvcc: no such file"},
    {&kNoLinkLibrary, kPoints, kGpu, "Triton", "cannot find -lcuda|libcuda.so cannot found"},
    {&kNoHostTools, kPoints, kAny, "Triton", "failed to find C compiler|Python.h: No such file"},

    // TensorFlow warns of such libraries and goes on, so only what stops a program counts.
    {&kMissingLibrary, kSuggests, kGpu, kModelLabelled,
     "libcudart|libcublas|libcublasLt|libcudnn|libnvrtc|libcufft|libcusparse|libcusolver|"
     "libcurand|libnccl|libcupti|libnvinfer|libcusparseLt|libnvJitLink|cublas64|cublasLt64|"
     "cudart64|cudnn64|nvrtc64|cufft64|curand64|cusparse64|cusolver64|nvinfer_10|zlibwapi|"
     "libnvshmem_host|libnvToolsExt|cudnn_ops64|cudnn_ops_infer64", kCannotLoad},
    {&kMissingLibrary, kSuggests, kGpu, "bitsandbytes",
     "CUDA Setup failed despite|no compatible CUDA binary found|CUDA binary not found at|"
     "SETUP ERROR: Missing dependency|unable to load cuDNN|unable to load cuSPARSE|"
     "unable to load cuBLAS|cudnn.h: No such file|nccl.h: No such file|cannot find -lcudart|"
     "cannot find -lcublas|cannot find -lcudnn|cannot dlopen some GPU libraries|"
     "failed to create CUDAExecutionProvider|CUDA_PATH is set but CUDA wasn't able to be loaded"},
    {&kNoDriver, kSuggests, kGpu, kModelLabelled,
     "libcuda.so|libnvidia-ml.so|libnvidia-encode.so|libnvcuvid.so|nvcuda.dll|nvml.dll", kCannotLoad},
    {&kBuiltWithoutCuda, kDecides, kGpu, "PyTorch", "Torch not compiled with CUDA enabled"},
    {&kBuiltWithoutCuda, kPoints, kGpu, "PyTorch, Detectron2, FlashInfer",
     "not available in CPU-only version|PyTorch was compiled without CUDA support|"
     "has no attribute '_cuda_setDevice'|not built with CUDA support|wasn't built with CUDA|"
     "compiled without CUDA support|with arguments from the 'CUDA' backend|"
     "implementation for device cuda:0 not found|device API cuda is not enabled|"
     "no registered Platform called CUDA|cannot use GPU in CPU-only|"
     "has no attribute 'StandardGpuResources'|installed CPU version PaddlePaddle|"
     "CUDA Tree Learner was not enabled|CUDA-enabled jaxlib is not installed|"
     "compiled without GPU support|not compiled with GPU support|not compiled with CUDA support|"
     "not compiled with GPU offload support|"
     "'CUDAExecutionProvider' is not in available provider names|compile ONNXRuntime with CUDA"},

    {&kNoNccl, kPoints, kGpu, "PyTorch", "doesn't have NCCL built in"},

    {&kFellOffBus, kPoints, kGpu, "NCCL",
     "has fallen off the bus|GPU is lost|unable to determine the device handle for GPU|"
     "timeout waiting for RPC from GSP|response from GPU0 GSP|GPU requires reset"},
    {&kBadHardware, kPoints, kGpu, "CUDA",
     "uncorrectable double bit error|row remapper error|over nvlink or a hardware error"},
    {&kDriverNotLoaded, kPoints, kGpu, "NCCL",
     "NVIDIA driver is not loaded|NVIDIA kernel module is not loaded|"
     "kernel driver does not appear to be running|module nvidia not found in directory|"
     "could not insert 'nvidia|couldn't communicate with the NVIDIA driver|"
     "nvml error: driver not loaded|failed to initialize NVML: driver not loaded"},
    {&kWrongKernelModule, kPoints, kGpu, "NVIDIA driver",
     "requires use of the NVIDIA open kernel modules|"
     "NVRM: installed in this system is not supported by|NVRM: supported through the NVIDIA"},
    {&kGpuDoesNotStart, kPoints, kGpu, "NVIDIA driver",
     "RmInitAdapter failed|NVIDIA probe routine was not called|NVIDIA probe routine failed|"
     "region assigned to your NVIDIA device is invalid"},
    {&kNoPermission, kPoints, kGpu, "Container Toolkit",
     "failed to initialize NVML: insufficient permissions|"
     "GPU access blocked by the operating system"},
    {&kNoCounters, kPoints, kGpu, "PyTorch", "ERR_NVGPUCTRPERM|CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"},
    {&kSmallPagingFile, kPoints, kAny, kModelLabelled, "paging file is too small"},
    {&kNoGpuInCluster, kPoints, kGpu, kModelLabelled, "insufficient nvidia.com/gpu"},
    {&kContainerSeesNoDriver, kPoints, kGpu, "Container Toolkit",
     "nvidia-container-cli: initialization error|nvidia-container-cli: detection error"},
    {&kContainerSetupFailed, kPoints, kGpu, "Container Toolkit",
     "nvidia-container-cli: mount error|nvidia-container-cli: ldcache error|"
     "nvidia-container-cli: container error"},
    {&kNoContainerToolkit, kPoints, kGpu, kModelLabelled, "could not select device driver", "gpu"},
    {&kNoContainerToolkit, kPoints, kGpu, kModelLabelled,
     "failed to discover GPU vendor from CDI|"
     "exec: nvidia-container-runtime-hook: executable file not found|"
     "NVIDIA Driver was not detected|invalid runtime name: nvidia|unresolvable CDI devices nvidia"},
    raised_by(kModelLabelled, "nvidia-container-cli", 999, &kDriverStuck),
    raised_by(kModelLabelled, "custom_all_reduce", 1, &kNoPeerAccess),
    {&kContainerLostGpu, kPoints, kGpu, "Container Toolkit",
     "failed to initialize NVML: unknown error"},
    {&kNoHostSharedMemory, kPoints, kGpu, kModelLabelled, "/dev/shm/nccl", "error|fail|no space"},
    {&kNoHostSharedMemory, kPoints, kAny, kModelLabelled,
     "while creating shared memory segment|while attaching to shared memory segment"},
    {&kNcclNetwork, kPoints, kGpu, "NCCL",
     "no socket interface found|no usable listening interface found|call to ibv_reg_mr failed|"
     "call to ibv_create_qp failed|call to ibv_create_cq failed|call to ibv_modify_qp failed|"
     "NET/IB : Got completion"},
    {&kNcclNetwork, kPoints, kGpu, "NCCL",
     "socketStartConnect|socketPollConnect", "fail|refused|timed out|no route"},
    {&kNoPeerAccess, kPoints, kGpu, "NCCL",
     "P2P is disabled between NVLINK connected GPUs|failed to peer with device"},
};
// clang-format on

}  // namespace
}  // namespace symptom_table

std::span<const Symptom> setup_symptoms() { return symptom_table::kSetupSymptoms; }

}  // namespace gpuprobe
