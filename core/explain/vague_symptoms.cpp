#include "core/explain/symptoms.hpp"

namespace gpuprobe {
namespace symptom_table {
namespace {

constexpr std::string_view kGpuPackages =
    "triton|flash_attn|flashinfer|xformers|bitsandbytes|sageattention|cupy|cuda|tensorrt|apex|"
    "transformer_engine|deepspeed|vllm|sgl_kernel|jaxlib|nvidia";

// clang-format off
constexpr Symptom kVagueSymptoms[] = {
    // NCCL's and the math libraries' statuses, which often pass on another failure.
    one_of({&kRankLost, &kNcclNetwork}, kLastResort, kGpu, "PyTorch, NCCL",
     "watchdog caught collective operation timeout|ncclRemoteError|"
     "remote process exited or there was a network error|"
     "is setting up NCCL communicator and retrieving"),
    {&kNcclMisuse, kLastResort, kGpu, "NCCL, PyTorch",
     "ncclInvalidUsage|ncclInvalidArgument: Invalid value|invalid usage (run with NCCL_DEBUG|"
     "invalid argument (run with NCCL_DEBUG|invalid usage, NCCL version"},
    one_of({&kNcclFailed, &kOutOfMemory, &kOldDriver, &kBuildOlderThanGpu}, kLastResort, kGpu, "NCCL",
     "ncclUnhandledCudaError|unhandled cuda error"),
    one_of({&kNcclFailed, &kNcclMisuse}, kLastResort, kGpu, "NCCL",
     "ncclSystemError|ncclInternalError|NCCL error|NCCL failure"),
    one_of({&kUnsupportedType, &kShadowedLibrary, &kIndexOverflow}, kLastResort, kGpu, "CUDA, bitsandbytes, cuDNN",
     "CUBLAS_STATUS_NOT_SUPPORTED|CUSPARSE_STATUS_NOT_SUPPORTED|"
     "CUDNN_STATUS_NOT_SUPPORTED_DATA_TYPE|"
     "CUDA error: the requested functionality is not supported|cuBLAS error 15|"
     "cuBLAS API failed with status 15|cublasLt ran into an error"),
    one_of({&kRefusedTensor, &kIndexOverflow, &kNoWorkspace, &kShadowedLibrary}, kLastResort, kGpu, "cuDNN",
     "CUDNN_STATUS_NOT_SUPPORTED|CUDNN_STATUS_BAD_PARAM"),
    one_of({&kShadowedLibrary, &kBadArgument, &kIndexOverflow}, kLastResort, kGpu, "CUDA",
     "CUBLAS_STATUS_INVALID_VALUE|CUSOLVER_STATUS_INVALID_VALUE|CUSPARSE_STATUS_INVALID_VALUE|"
     "CUFFT_INVALID_SIZE|an unsupported value or parameter was passed to the function"),
    one_of({&kNoWorkspace, &kBuildOlderThanGpu, &kOutOfBounds, &kShadowedLibrary}, kLastResort, kGpu, "CUDA, cuDNN",
     "CUDNN_STATUS_INTERNAL_ERROR|CUBLAS_STATUS_INTERNAL_ERROR|CUSOLVER_STATUS_INTERNAL_ERROR|"
     "CUFFT_INTERNAL_ERROR|CUDA error: the resource allocation failed|Blas GEMM launch failed|"
     "Blas SGEMM launch failed|Blas xGEMM launch failed|no algorithm worked|"
     "could not find any implementation for node"),
    one_of({&kBuildOlderThanGpu, &kOutOfBounds, &kNoWorkspace, &kShadowedLibrary}, kLastResort, kAny, "CTranslate2",
     "STATUS_EXECUTION_FAILED|STATUS_MAPPING_ERROR|CUFFT_EXEC_FAILED|"
     "function failed to launch on the GPU|GPU program failed to execute|"
     "cuBlas call failed status|cuBLAS error|cuBLAS runtime error|cuDNN error|"
     "cuBLAS failed|cuBLAS failure|cuDNN failure|cuDNN failed|"
     "cuDNN launch failure|cuFFT error|cuSOLVER error|cuSPARSE error"),

    // Any program's way of saying that the GPU is too old.
    {&kRefusedGpu, kLastResort, kAny, kModelLabelled,
     "Ampere|Hopper|Turing|Volta|Blackwell|Ada Lovelace|sm70|sm75|sm80|sm86|sm89|sm90|sm100|sm120",
     "requires|only support|only available|or newer|or higher|or above|or later|not support|"
     "unsupported"},
    {&kRefusedGpu, kLastResort, kGpu, kModelLabelled,
     "unsupported GPU|GPU is not supported|GPU not supported|GPU is too old|GPU does not support|"
     "not supported on this GPU|not supported on your GPU|not supported by your GPU"},
    {&kUnsupportedType, kLastResort, kGpu, "PyTorch", "with arguments from the", "CUDA' backend"},
    {&kUnsupportedType, kLastResort, kAny, "FlashAttention",
     "not implemented for 'BFloat16'|not implemented for 'Float8|unsupported conversion from"},

    // Packages that are missing, or were made for other ones.
    {&kOldSystemLibrary, kLastResort, kAny, kModelLabelled,
     "version `GLIBC|version `GLIBCXX|version `CXXABI", "not found"},
    {&kExtensionNotBuilt, kLastResort, kGpu, kModelLabelled,
     "no module named", "._C'|_cuda'|.cuda_ext|._ext'|_cuda_ext|_kernels'"},
    {&kPackagesOutOfStep, kLastResort, kGpu, kModelLabelled,
     "no module named",
     "'torch.|'triton.|'flash_attn.|'xformers.|'jaxlib.|'cupy.|'vllm.|'bitsandbytes.|'cuda."},
    {&kMissingPackage, kLastResort, kAny, kModelLabelled, "no module named 'torch'"},
    {&kMissingPackage, kLastResort, kGpu, "PyTorch",
     "no module named|cannot find a working|seems to be not installed", kGpuPackages},
    {&kPackagesOutOfStep, kLastResort, kGpu, "CuPy",
     "cannot import name|AttributeError: module|undefined symbol|DLL load failed", kGpuPackages},
    {&kMissingLibrary, kLastResort, kGpu, kModelLabelled,
     "LoadLibrary failed with error 126|error loading", "cuda|cudnn|cublas|nvrtc"},
    {&kPackagesOutOfStep, kLastResort, kGpu, kModelLabelled,
     "InductorError|backend='inductor' raised|triton.compiler.errors.CompilationError|"
     "XlaRuntimeError: INTERNAL|JaxRuntimeError: INTERNAL"},

    // Any program's way of saying that it found no GPU.
    one_of({&kFrameworkSeesNoGpu, &kNoDriver}, kLastResort, kGpu, "PyTorch, vLLM",
     "torch.cuda.is_available() is False|torch.cuda.is_available(): False|not able to use GPU|"
     "CUDA is not available|CUDA not available|CUDA unavailable|CUDA is required|no CUDA device|"
     "no CUDA runtime is found|no GPU found|no GPUs found|no GPU detected|no GPUs available|"
     "no GPU is available|no NVIDIA GPU|no visible GPU devices|"
     "no compatible GPUs were discovered|no supported gpu backend found|"
     "could not find cuda drivers|unable to initialize backend 'cuda'|"
     "unknown backend: 'gpu' requested|unknown backend cuda|failed to infer device type|"
     "0 active drivers|invalid CUDA 'device|is only supported with GPUs|"
     "_cpu not implemented for 'Half'"),
    one_of({&kNoDriver, &kDriverStuck}, kLastResort, kGpu, "Numba, PyTorch",
     "CUDA driver initialization failed|CUDA driver library cannot be found|error at driver init|"
     "failed call to cuInit|failed to initialize CUDA|failed to initialize NVML|"
     "NVML shared library not found|nvidia-smi: command not found|nvidia-smi: not found"),
    {&kBuiltWithoutCuda, kLastResort, kGpu, kModelLabelled,
     "built without CUDA|compiled without CUDA|without CUDA support|without CUDA or|without GPU support"},
    {&kGpuDoesNotStart, kLastResort, kAny, kModelLabelled, "no devices were found"},
    {&kBuildFailed, kLastResort, kGpu, "PyTorch",
     "error compiling objects for extension|error building extension"},
};
// clang-format on

}  // namespace
}  // namespace symptom_table

std::span<const Symptom> vague_symptoms() { return symptom_table::kVagueSymptoms; }

}  // namespace gpuprobe
