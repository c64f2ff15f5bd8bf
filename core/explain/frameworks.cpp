#include "core/explain/frameworks.hpp"

#include <algorithm>
#include <vector>

namespace gpuprobe {
namespace {

using namespace diagnosis;

constexpr std::string_view kAmrex = "amrex";
constexpr std::string_view kBitsAndBytes = "bitsandbytes";
constexpr std::string_view kComfyUi = "ComfyUI";
constexpr std::string_view kCTranslate2 =
    "ctranslate2|faster_whisper|RuntimeError: CUDA failed with error";
constexpr std::string_view kCudaJl = "CUDA.jl|.julia/packages/CUDA|CuArray";
constexpr std::string_view kCupy = "cupy";
constexpr std::string_view kCutlass = "arch conditional MMA|CUTE_ARCH";
constexpr std::string_view kFlashAttention = "flash_attn";
constexpr std::string_view kFlashInfer =
    "flashinfer|BatchPrefillWithPagedKVCache|BatchPrefillWithRaggedKVCache";
constexpr std::string_view kFlexAttention = "flex_attention|flex_decoding";
constexpr std::string_view kLlamaPython = "llama_cpp_python";
constexpr std::string_view kGgml = "ggml|llama.cpp";
constexpr std::string_view kInductor = "inductor|no valid triton configs";
constexpr std::string_view kJax = "jax|jaxlib|XlaRuntimeError|external/xla";
constexpr std::string_view kKokkos = "kokkos";
constexpr std::string_view kNumba = "numba";
constexpr std::string_view kOllama = "ollama";
constexpr std::string_view kOnnxRuntime = "onnxruntime|CUDAExecutionProvider";
constexpr std::string_view kOpenMm = "openmm";
constexpr std::string_view kPaddle = "paddle";
constexpr std::string_view kPallas = "pallas";
constexpr std::string_view kPipBuild = "pip-build-env|Getting requirements to build";
constexpr std::string_view kPyTorch =
    "torch|pytorch|CUDA kernel errors might be asynchronously|RuntimeError: CUDA error|"
    "RuntimeError: CUDA out of memory|RuntimeError: cuDNN error|RuntimeError: cuda runtime error|"
    "RuntimeError: cublas runtime error|RuntimeError: cuFFT error|THCudaCheck|aten/src|"
    "to be true, but got false|ComfyUI|stable-diffusion-webui";
constexpr std::string_view kSgLang = "sglang|mem-fraction-static";
constexpr std::string_view kSplatting = "diff_gaussian_rasterization|simple_knn";
constexpr std::string_view kTensorFlow = "tensorflow|keras";
constexpr std::string_view kTensorRt = "TensorRT|trtexec|[TRT]";
constexpr std::string_view kTorchCheck = "to be true, but got false";
constexpr std::string_view kTransformers = "site-packages/transformers|dist-packages/transformers";
constexpr std::string_view kTriton = "triton|num_stages";
constexpr std::string_view kTvm = "tvm|tilelang";
constexpr std::string_view kVllm =
    "vllm|gpu_memory_utilization|desired GPU memory utilization|custom_all_reduce";
constexpr std::string_view kWarp = "warp-lang|Warp UserWarning|Warp CUDA error";
constexpr std::string_view kWebUi = "stable-diffusion-webui|COMMANDLINE_ARGS";
constexpr std::string_view kWsl = "WSL|libdxcore";
constexpr std::string_view kXformers = "xformers";

constexpr std::string_view kVllmTroubles = "vllm-project/vllm, docs/usage/troubleshooting.md";
constexpr std::string_view kJaxInstalling = "jax-ml/jax, docs/installation.md";
constexpr std::string_view kVllmGuide = "docs.vllm.ai/en/v0.9.1/configuration/optimization.html";
constexpr std::string_view kGgmlGuide = "ggml-org/llama.cpp, docs/build.md";
constexpr std::string_view kOnnxGuide =
    "onnxruntime.ai/docs/execution-providers/CUDA-ExecutionProvider";
constexpr std::string_view kTorchReleases = "pytorch/pytorch, RELEASE.md";

// clang-format off
constexpr FrameworkSetting kFrameworkSettings[] = {
    // Shared memory.
    {kFlexAttention, {&kSharedTooLarge},
     "give flex_attention smaller tiles: kernel_options={\"BLOCK_M\": 32, \"BLOCK_N\": 32, "
     "\"num_stages\": 1}, and BLOCK_M1, BLOCK_N1, BLOCK_M2 and BLOCK_N2 for the backward pass",
     "pytorch/pytorch, torch/nn/attention/flex_attention.py"},
    {kInductor, {&kSharedTooLarge},
     "for torch.compile, leave out max-autotune, set TORCHINDUCTOR_PERSISTENT_REDUCTIONS=0, or exclude "
     "the function with torch.compiler.disable", "pytorch/pytorch, torch/_inductor/config.py"},
    {kFlashInfer, {&kSharedTooLarge, &kSharedOptIn},
     "FlashInfer's tiles for a large head size do not fit on smaller GPUs: choose another attention "
     "backend, such as --attention-backend TRITON_ATTN in vLLM", kModelLabelled},
    {kPallas, {&kSharedTooLarge}, "in Pallas, use smaller BlockSpec shapes or a lower num_stages",
     kModelLabelled},
    {kTriton, {&kSharedTooLarge},
     "lower num_stages to 1 or 2, or halve the BLOCK sizes, in the Triton kernel's launch or its "
     "triton.Config list; if the kernel is a library's, upgrade it or choose its other backend",
     "Triton's OutOfResources message"},
    {kJax, {&kSharedTooLarge}, "for XLA's own matrix kernels, set XLA_FLAGS=--xla_gpu_enable_triton_gemm=false",
     kModelLabelled},
    {kTvm, {&kSharedTooLarge},
     "in TileLang or TVM, lower num_stages or the block sizes; a kernel that was sized for Hopper needs "
     "a smaller configuration or another backend", kModelLabelled},
    {kWarp, {&kSharedTooLarge}, "in Warp, use smaller tiles, or set enable_backward=False", kModelLabelled},
    {kKokkos, {&kSharedTooLarge}, "in Kokkos, ask for less scratch memory at level 0, or use level 1",
     kModelLabelled},
    {kCupy, {&kSharedOptIn}, "above 48 KiB, set the RawKernel's max_dynamic_shared_size_bytes",
     kModelLabelled},

    // Registers and grids.
    {kNumba, {&kRegisters}, "launch fewer threads in a block, or set @cuda.jit(max_registers=64)",
     kModelLabelled},
    {kCudaJl, {&kRegisters},
     "take the block size from launch_configuration(kernel.fun), or pass maxregs to @cuda", kModelLabelled},
    {kKokkos, {&kRegisters, &kBlock},
     "in Kokkos, use Kokkos::AUTO for the team size, a smaller MDRange tile, or LaunchBounds", kModelLabelled},
    {kPyTorch, {&kGrid, &kGridTooLarge},
     "look for an empty tensor, or a batch (often times the heads) above 65,535, and split it with "
     "torch.split; for images and video, lower the resolution or use tiles", kModelLabelled},

    {kTriton, {&kGrid},
     "keep the Triton kernel's grid to 65,535 in y and z, often the batch times the heads; if a small "
     "input fails too, the kernel does not suit this GPU, so choose the program's other implementation",
     kModelLabelled},

    // Global memory.
    {kVllm, {&kNoRoomForCache},
     "in vLLM, lower --max-model-len, raise --gpu-memory-utilization, or spread the model with "
     "--tensor-parallel-size", kVllmGuide},
    {kVllm, {&kOutOfMemory, &kPoolTooLarge},
     "in vLLM, lower --gpu-memory-utilization, --max-model-len or --max-num-seqs, or add --enforce-eager; "
     "if the weights do not fit, use a quantised model or --tensor-parallel-size", kVllmGuide},
    {kSgLang, {&kNoRoomForCache}, "in SGLang, raise --mem-fraction-static or --tp", kModelLabelled},
    {kSgLang, {&kOutOfMemory},
     "in SGLang, lower --mem-fraction-static, --chunked-prefill-size or --max-running-requests",
     "SGLang's manual, Troubleshooting"},
    {kOllama, {&kOutOfMemory, &kNoRoomForCache},
     "in Ollama, lower num_ctx or num_gpu, or set OLLAMA_GPU_OVERHEAD", kModelLabelled},
    {kGgml, {&kOutOfMemory, &kNoRoomForCache},
     "in llama.cpp, put fewer layers on the GPU (-ngl), shorten the context (-c), lower -ub, or use a "
     "smaller quantisation", kModelLabelled},
    {kGgml, {&kPinnedMemory}, "set GGML_CUDA_NO_PINNED=1, and under WSL run `wsl --update`", kModelLabelled},
    {kPyTorch, {&kPinnedMemory}, "set pin_memory=False, or the program's own switch for pinned memory",
     kModelLabelled},
    {kAmrex, {&kPoolTooLarge, &kOutOfMemory},
     "lower amrex.the_arena_init_size, and run one process on each GPU", kModelLabelled},
    {kTensorFlow, {&kOutOfMemory, &kLibraryCannotStart, &kNoWorkspace},
     "use a smaller batch, and set TF_FORCE_GPU_ALLOW_GROWTH=true so that TensorFlow does not take all "
     "memory as it starts", kModelLabelled},
    {kJax, {&kOutOfMemory, &kLibraryCannotStart, &kNoWorkspace},
     "use a smaller batch or input; JAX reserves 75% of the GPU, so raise XLA_CLIENT_MEM_FRACTION "
     "(XLA_PYTHON_CLIENT_MEM_FRACTION in older releases), or set XLA_PYTHON_CLIENT_PREALLOCATE=false if "
     "it shares the GPU", "docs.jax.dev/en/latest/201/gpu-memory.html"},
    {kOnnxRuntime, {&kOutOfMemory},
     "use a smaller input, and give ONNX Runtime's CUDA provider arena_extend_strategy=kSameAsRequested "
     "and cudnn_conv_algo_search=HEURISTIC; check its gpu_mem_limit",
     "onnxruntime.ai/docs/api/c/struct_ort_c_u_d_a_provider_options.html"},
    {kCupy, {&kOutOfMemory},
     "work in smaller chunks, and call cupy.get_default_memory_pool().free_all_blocks()", kModelLabelled},
    {kCTranslate2, {&kOutOfMemory},
     "use a smaller model, compute_type int8, or a smaller batch_size or beam_size", kModelLabelled},
    {kTensorRt, {&kOutOfMemory, &kNoWorkspace},
     "lower the largest shape of the optimisation profile, and set the workspace (--memPoolSize) to what "
     "is free", kModelLabelled},
    {kWebUi, {&kOutOfMemory}, "add --medvram or --lowvram to COMMANDLINE_ARGS", kModelLabelled},
    {kComfyUi, {&kOutOfMemory}, "start ComfyUI with --lowvram, or use the tiled VAE nodes", kModelLabelled},
    {kSplatting, {&kOutOfMemory, &kNoImage, &kOutOfBounds},
     "if it fails at once, delete the build folders of diff-gaussian-rasterization and simple-knn, and "
     "rebuild them with TORCH_CUDA_ARCH_LIST={cc}", kModelLabelled},
    {kPyTorch, {&kOutOfMemory},
     "use a smaller batch, resolution or sequence, half precision, or torch.no_grad() for inference and "
     "gradient checkpointing for training; see in nvidia-smi what else holds memory", kModelLabelled},

    // No code for the GPU.
    {kPyTorch, {&kTorchLacksGpu}, "{wheel}", kTorchReleases},
    {kKokkos, {&kNoImage}, "configure again with -DKokkos_ARCH_{kokkos}=ON, and rebuild",
     "kokkos/kokkos, cmake/kokkos_arch.cmake"},
    {kOllama, {&kNoImage}, "upgrade Ollama, or build it with -DCMAKE_CUDA_ARCHITECTURES={sm}", kModelLabelled},
    {kGgml, {&kNoImage, &kNewPtx, &kDriverCannotUnpack},
     "update the driver if it is older than the build's CUDA, or rebuild on this machine with "
     "-DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES={sm}", kGgmlGuide},
    {kBitsAndBytes, {&kNoImage},
     "upgrade bitsandbytes, or build it with -DCOMPUTE_CAPABILITY={sm}", kModelLabelled},
    {kFlashAttention, {&kNoImage},
     "FlashAttention needs compute capability 8.0: rebuild it for this GPU, or use "
     "attn_implementation=\"sdpa\"", kModelLabelled},
    {kOnnxRuntime, {&kNoImage, &kBuildOlderThanGpu},
     "install a release of onnxruntime-gpu that lists this GPU, or build it with "
     "CMAKE_CUDA_ARCHITECTURES={sm}", kModelLabelled},
    {kTensorFlow, {&kNoImage, &kBuildOlderThanGpu},
     "use a release or NVIDIA container of TensorFlow that lists this GPU, or build it with "
     "TF_CUDA_COMPUTE_CAPABILITIES={cc}", kModelLabelled},
    {kPaddle, {&kNoImage, &kBuildOlderThanGpu}, "install the paddlepaddle-gpu wheel of a CUDA version that knows this GPU",
     kModelLabelled},
    {kXformers, {&kHopperOnly},
     "upgrade xformers, or keep it from choosing FlashAttention 3 with "
     "xformers.ops.fmha._set_use_fa3(False), or use PyTorch's own attention", kModelLabelled},
    {kXformers, {&kRefusedGpu, &kNoImage, &kNeedsBfloat16, &kNoAttentionKernel},
     "switch off xformers in favour of PyTorch's own attention, or build it with TORCH_CUDA_ARCH_LIST={cc}",
     kModelLabelled},
    {kPyTorch, {&kNoImage},
     "if torch.cuda.get_arch_list() has nothing for sm_{sm}, {wheel}; otherwise rebuild the extension in "
     "the traceback with TORCH_CUDA_ARCH_LIST={cc}", kTorchReleases},
    {kPyTorch, {&kBuildOlderThanGpu}, "{wheel}, which may need a newer Python; then rebuild any extension",
     kTorchReleases},
    {kJax, {&kNoImage, &kBuildOlderThanGpu},
     "run pip install -U \"jax[cuda12]\", which covers compute capability 5.2 and later; jax[cuda13] needs 7.5",
     kJaxInstalling},
    {kCupy, {&kNoImage},
     "install the CuPy wheel (cupy-cuda12x, cupy-cuda13x) of a CUDA that knows the GPU, and delete "
     "~/.cupy/kernel_cache", kModelLabelled},
    {kCTranslate2, {&kUnsupportedType}, "set compute_type to float16 or float32, or upgrade CTranslate2",
     kModelLabelled},
    {kBitsAndBytes, {&kUnsupportedType}, "upgrade bitsandbytes, or load the model in 4 or 16 bits in place of 8",
     kModelLabelled},
    {kSgLang, {&kNoImage, &kRefusedGpu, &kNeedsAmpere, &kNoAttentionKernel},
     "start SGLang with --attention-backend triton --sampling-backend pytorch, and install the sgl-kernel "
     "for your CUDA", kModelLabelled},
    {kPyTorch, {&kGarbageSize},
     "delete the build folder of the extension in the traceback, and rebuild it with "
     "TORCH_CUDA_ARCH_LIST={cc}", kModelLabelled},
    {kCutlass, {&kNeedsTargetSuffix},
     "rebuild with -gencode arch=compute_{sm}a,code=sm_{sm}a, or -DCUTLASS_NVCC_ARCHS={sm}a; a kernel "
     "that was written for another architecture cannot run here at all", kModelLabelled},
    {kTensorRt, {&kRefusedGpu},
     "install a TensorRT that lists this GPU: "
     "Blackwell needs 10.8 or later; Pascal needs 8.6, and Volta 10.4 or older", kModelLabelled},
    {kVllm, {&kNeedsBfloat16}, "start vLLM with --dtype half", kModelLabelled},
    {kVllm, {&kNeedsAmpere, &kRefusedGpu, &kNeedsFp8, &kNoAttentionKernel},
     "in vLLM, choose another --attention-backend or --kv-cache-dtype, or a model whose quantisation "
     "this GPU supports, such as GPTQ or none", kModelLabelled},
    {kTorchCheck, {&kNeedsAmpere},
     "do without flash-attn; if the traceback is in PyTorch's own attention, use float16 or call "
     "torch.backends.cuda.enable_flash_sdp(False)", kModelLabelled},
    {kTransformers, {&kNeedsAmpere},
     "load the model with attn_implementation=\"sdpa\" or \"eager\", and in float16", kModelLabelled},

    // The driver and the toolchain.
    {kOpenMm, {&kNewPtx, &kOldDriver},
     "update the driver, or have conda pin cuda-version (cudatoolkit before CUDA 12) to what nvidia-smi shows",
     kModelLabelled},
    {kNumba, {&kNewPtx},
     "update the driver, or give Numba the toolkit of the CUDA version that nvidia-smi shows", kModelLabelled},
    {kVllm, {&kNewPtx, &kOldDriver},
     "update the driver, or install vLLM's wheel for the CUDA that nvidia-smi shows; on a data-centre GPU, "
     "install cuda-compat and set VLLM_ENABLE_CUDA_COMPATIBILITY=1", kVllmTroubles},
    {kPyTorch, {&kOldDriver}, "update the driver, or {wheel}", kTorchReleases},
    {kTriton, {&kUnknownTarget, &kOldPtxas},
     "upgrade PyTorch and Triton, or set TRITON_PTXAS_PATH to the ptxas of a toolkit that knows the GPU "
     "(TRITON_PTXAS_BLACKWELL_PATH in Triton 3.6)", "triton-lang/triton, python/triton/knobs.py"},
    {kTriton, {&kTargetTooOld},
     "Triton compiles for the GPU that it runs on, so use float16 in place of bfloat16 or fp8, or switch "
     "off the Triton kernel", kModelLabelled},
    {kCupy, {&kUnknownTarget},
     "install the CuPy wheel (cupy-cuda12x, cupy-cuda13x) and the NVRTC of a CUDA that knows the GPU",
     kModelLabelled},
    {kJax, {&kUnknownTarget, &kOldPtxas, &kBuiltWithoutCuda, &kShadowedLibrary},
     "run pip install -U \"jax[cuda12]\", which brings its own ptxas and libraries, and take other "
     "toolkits off PATH and LD_LIBRARY_PATH", kModelLabelled},
    {kGgml, {&kUnknownTarget},
     "configure with -DCMAKE_CUDA_ARCHITECTURES={sm}, and -DCMAKE_CUDA_COMPILER set to an nvcc that knows it",
     kGgmlGuide},
    {kPyTorch, {&kUnknownTarget},
     "for an extension, set CUDA_HOME to a toolkit that knows the target, or leave the target out of "
     "TORCH_CUDA_ARCH_LIST; if PyTorch itself is too old, {wheel}", kModelLabelled},
    {kLlamaPython, {&kBuiltWithoutCuda, &kFrameworkSeesNoGpu},
     "run CMAKE_ARGS=-DGGML_CUDA=on pip install --force-reinstall --no-cache-dir llama-cpp-python",
     "abetlen/llama-cpp-python, README.md"},
    {kOllama, {&kFrameworkSeesNoGpu, &kNoDriver},
     "update the driver, run `nvidia-modprobe -u` as root, and restart Ollama; start its container with "
     "--gpus all", "ollama/ollama, docs/troubleshooting.mdx"},
    {kJax, {&kFrameworkSeesNoGpu, &kMissingLibrary, &kPackagesOutOfStep},
     "run pip install -U \"jax[cuda12]\", and unset LD_LIBRARY_PATH; if nvidia-smi fails, install the driver",
     kJaxInstalling},
    {kBitsAndBytes, {&kMissingLibrary, &kBuiltWithoutCuda, &kPackagesOutOfStep},
     "upgrade bitsandbytes; if it has no library for torch.version.cuda, set BNB_CUDA_VERSION to one that "
     "it has, and put that CUDA on LD_LIBRARY_PATH", "bitsandbytes, docs/source/errors.mdx"},
    {kCupy, {&kMissingLibrary, &kPackagesOutOfStep},
     "uninstall every CuPy package, and install only the wheel for your CUDA (cupy-cuda12x, cupy-cuda13x)",
     "cupy/cupy, cupy/_environment.py"},
    {kNumba, {&kNoToolkit, &kNoLibdevice, &kMixedToolkits},
     "run pip install \"numba-cuda[cu12]\", or conda install cuda-nvcc cuda-nvrtc",
     "NVIDIA/numba-cuda, cudadrv/nvvm.py"},
    {kKokkos, {&kNoTargetChosen}, "configure with -DKokkos_ARCH_{kokkos}=ON", "kokkos/kokkos, cmake/kokkos_arch.cmake"},
    {kPipBuild, {&kMissingPackage},
     "pip builds in an empty environment, so install PyTorch first and add --no-build-isolation", kModelLabelled},
    {kGgml, {&kBuiltWithoutCuda}, "rebuild with -DGGML_CUDA=ON", kGgmlGuide},
    {kOnnxRuntime, {&kMissingLibrary},
     "match the major versions of CUDA and cuDNN that onnxruntime-gpu was built with (from 1.19, CUDA 12 "
     "and cuDNN 9), and put them on the library path or call onnxruntime.preload_dlls()", kOnnxGuide},
    {kOnnxRuntime, {&kBuiltWithoutCuda}, "use ONNX Runtime's GPU build; with pip, install only onnxruntime-gpu",
     kModelLabelled},
    {kCTranslate2, {&kMissingLibrary},
     "CTranslate2 needs CUDA 12, with cuDNN 9 from release 4.5 and cuDNN 8 before: install "
     "nvidia-cublas-cu12 and nvidia-cudnn-cu12, and add their lib folders to the library path", kModelLabelled},
    {kTensorFlow, {&kMissingLibrary}, "run pip install \"tensorflow[and-cuda]\"", kModelLabelled},
    {kTensorFlow, {&kNoLibdevice},
     "set XLA_FLAGS=--xla_gpu_cuda_data_dir to the toolkit's folder, which holds nvvm/libdevice", kModelLabelled},
    {kTensorFlow, {&kFrameworkSeesNoGpu},
     "run pip install \"tensorflow[and-cuda]\"; on Windows, releases after 2.10 use a GPU only under WSL",
     kModelLabelled},
    {kPyTorch, {&kBuiltWithoutCuda, &kFrameworkSeesNoGpu},
     "{wheel}; without an NVIDIA GPU, choose the CPU as the device, and load with map_location=\"cpu\"",
     kTorchReleases},

    // Faults of the program, and of the machine.
    {kWsl, {&kNoDriver, &kDriverNotLoaded, &kDriverStuck, &kGpuBusy},
     "under WSL, update Windows and its NVIDIA driver, and run `wsl --update` and `wsl --shutdown`; remove "
     "any Linux driver, and put /usr/lib/wsl/lib first on LD_LIBRARY_PATH", kModelLabelled},
    {kVllm, {&kNoPeerAccess}, "start vLLM with --disable-custom-all-reduce, or set NCCL_P2P_DISABLE=1",
     kModelLabelled},
    {kVllm, {&kCapture, &kOutOfBounds},
     "upgrade vLLM, or start it with --enforce-eager or another --attention-backend", kModelLabelled},
    {kGgml, {&kOutOfBounds},
     "upgrade or rebuild it; then try without flash attention (-fa off), or with another quantisation or a "
     "smaller batch (-ub)", kModelLabelled},
    {kComfyUi, {&kMissingFeature}, "start ComfyUI with --disable-cuda-malloc", kModelLabelled},
    {kGgml, {&kMissingFeature}, "rebuild with -DGGML_CUDA_NO_VMM=ON", kModelLabelled},
    {kPyTorch, {&kMissingFeature},
     "take expandable_segments and cudaMallocAsync out of PYTORCH_CUDA_ALLOC_CONF; on Windows, do not pass "
     "CUDA tensors between processes (num_workers=0); on a virtual GPU, check its licence", kModelLabelled},
    {kPyTorch, {&kRefusedTensor},
     "use a smaller batch and call .contiguous() on the input, or run that operation under "
     "torch.backends.cudnn.flags(enabled=False)", kModelLabelled},
    {kVllm, {&kNoSuchDevice},
     "keep --tensor-parallel-size times --pipeline-parallel-size within the GPUs in CUDA_VISIBLE_DEVICES",
     kModelLabelled},
    {kGgml, {&kCapture}, "upgrade it, or set GGML_CUDA_DISABLE_GRAPHS=1", kModelLabelled},
    {kPyTorch, {&kOutOfBounds, &kAssertion},
     "check that every label is below the number of classes and every index within its tensor; the same "
     "batch on the CPU gives the exact line, and CUDA_LAUNCH_BLOCKING=1 the failing kernel", kModelLabelled},
    {kVllm, {&kForked}, "set VLLM_WORKER_MULTIPROC_METHOD=spawn", kModelLabelled},
    {kPyTorch, {&kForked},
     "call torch.multiprocessing.set_start_method(\"spawn\"), or set num_workers=0", kModelLabelled},
};
// clang-format on

}  // namespace

std::span<const FrameworkSetting> framework_settings() { return kFrameworkSettings; }

std::span<const std::string_view> frameworks() {
  static const std::vector<std::string_view> all = [] {
    std::vector<std::string_view> found;
    for (const FrameworkSetting& setting : kFrameworkSettings) {
      if (std::ranges::count(found, setting.framework) == 0) found.push_back(setting.framework);
    }
    return found;
  }();
  return all;
}

}  // namespace gpuprobe
