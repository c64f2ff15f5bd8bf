#include "core/explain/symptoms.hpp"

#include <vector>

namespace gpuprobe {
namespace {

// clang-format off
constexpr FalseAlarm kFalseAlarms[] = {
    {"insufficient shared memory (shm)|dataloader's workers are out of shared memory|"
     "unable to allocate shared memory(shm)",
     "the shared memory that ran out is the host's /dev/shm, not the GPU's: start the container with "
     "a larger --shm-size or --ipc=host, or use fewer DataLoader workers"},
    {"DefaultCPUAllocator|model requires more system memory|out of memory: Killed process",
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
    {"a matching Triton is not available|error caught was: No module named 'triton'",
     "xformers' warning about Triton is harmless: it only leaves out some optimisations"},
    {"attempting to run cuBLAS, but there was no current CUDA context",
     "the warning that cuBLAS had no context is harmless: PyTorch sets one and goes on"},
    {"support for offline compilation for architectures prior to",
     "nvcc's warning about old architectures is harmless: -Wno-deprecated-gpu-targets hides it"},
    {"TORCH_CUDA_ARCH_LIST is not set, all archs for visible cards",
     "the warning about TORCH_CUDA_ARCH_LIST is harmless, unless the build must run on other GPUs"},
    {"version bounds defined for CUDA version",
     "the warning about the host compiler's version bounds is harmless: PyTorch skips that check"},
    {"destroy_process_group() was not called before program exit",
     "the warning about destroy_process_group is harmless, and follows any earlier error"},
    {"ignore above cudart dlerror",
     "TensorFlow's warning about cudart is harmless, unless you want it to use the GPU"},
    {"driver shutting down|cudaErrorCudartUnloading|CUDA_ERROR_DEINITIALIZED",
     "\"driver shutting down\" comes from a destructor that calls CUDA as the process exits; it is "
     "harmless if the work was done, and otherwise follows an earlier error"},
};
// clang-format on

}  // namespace

std::span<const Symptom> symptoms() {
  static const std::vector<Symptom> all = [] {
    std::vector<Symptom> rows;
    for (const auto table : {kernel_symptoms(), setup_symptoms(), vague_symptoms()})
      rows.insert(rows.end(), table.begin(), table.end());
    return rows;
  }();
  return all;
}

std::span<const FalseAlarm> false_alarms() { return kFalseAlarms; }

}  // namespace gpuprobe
