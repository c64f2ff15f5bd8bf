// One whole message of each family that a program prints when its card, build, driver and machine
// do not suit each other.
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/explain/explain.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

struct Report {
  // Empty if the GPU is not known.
  const char* capability;
  const char* log;
  const char* kind;
  const char* advice;
};

ExplainResponse explain_report(std::string_view capability, std::string_view log) {
  return capability.empty() ? explain(log) : explain(log, std::vector{any_gpu(capability)});
}

void expect_first_causes(std::initializer_list<Report> reports) {
  for (const auto& [capability, log, kind, advice] : reports) {
    const ExplainResponse response = explain_report(capability, log);
    const Cause first = response.causes.empty() ? Cause{} : response.causes[0];
    EXPECT_EQ(first.kind, kind) << log;
    EXPECT_THAT(first.fix, ::testing::HasSubstr(advice)) << log;
  }
}

TEST(Families, TheCardLacksWhatTheProgramNeeds) {
  expect_first_causes({
      {"7.5", "RuntimeError: No available kernel. Aborting execution.", "no-kernel-image",
       "float16"},
      {"7.0", "vllm: ValueError: No valid attention backend found for cuda", "no-kernel-image",
       "--attention-backend"},
      {"7.0", "CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling `gemm(a, CUDA_R_16BF)`",
       "no-kernel-image", "float16 or float32"},
      {"12.0", "faster_whisper: cuBLAS failed with status CUBLAS_STATUS_NOT_SUPPORTED",
       "no-kernel-image", "compute_type"},
      {"7.5", "AssertionError: the fused path requires an Ampere GPU", "no-kernel-image",
       "switch off"},
      {"", "[TRT] The engine plan file is generated on an incompatible device", "no-kernel-image",
       "build it again"},
      {"", "ComfyUI: RuntimeError: CUDA error: operation not supported", "machine",
       "--disable-cuda-malloc"},
  });
}

TEST(Families, OnlyACompilersUnsupportedArchitectureIsCertain) {
  const ExplainResponse refused = explain("Unsupported GPU architecture 90 for these weights");
  EXPECT_FALSE(refused.certain);
  EXPECT_EQ(refused.causes.at(0).kind, "no-kernel-image");
  EXPECT_TRUE(explain("nvcc fatal : Unsupported gpu architecture 'compute_120'").certain);
}

TEST(Families, TheBuildFails) {
  expect_first_causes({
      {"", "Target k requires the language dialect \"CUDA20\"", "toolchain", "current CMake"},
      {"", "main.cpp:9: undefined reference to `cudaMalloc'", "toolchain", "-lcudart"},
      {"", "sum.cu(9): error: no instance of overloaded function \"atomicAdd\" matches",
       "toolchain", "target that has it"},
      {"", "nvcc fatal : Cannot find compiler 'cl.exe' in PATH", "toolchain", "Native Tools"},
      {"", "nvcc k.cu\nstd_function.h:9: error: parameter packs not expanded with '...'",
       "toolchain", "-ccbin"},
      {"", "roi.cu:4:10: fatal error: THC/THC.h: No such file or directory", "toolchain",
       "written for"},
      {"", "#error C++17 or later compatible compiler is required to use ATen.", "toolchain",
       "-std"},
      {"8.6", "    arch_list[-1] += '+PTX'\nIndexError: list index out of range", "toolchain",
       "TORCH_CUDA_ARCH_LIST=8.6"},
      {"", "nvcc error : 'cicc' died due to signal 9 (Kill signal)", "toolchain", "MAX_JOBS"},
      {"",
       "Getting requirements to build wheel for my-cuda-op\nModuleNotFoundError: No module named "
       "'torch'",
       "toolchain", "--no-build-isolation"},
  });
}

TEST(Families, ThePackagesDoNotGoTogether) {
  expect_first_causes({
      {"", "ModuleNotFoundError: No module named 'flash_attn'", "toolchain", "install it"},
      {"", "ModuleNotFoundError: No module named 'pointops_cuda'", "toolchain", "CUDA_HOME"},
      {"", "ImportError: cannot import name 'key' from 'triton.compiler'", "toolchain",
       "upgrade the package"},
      {"", "ImportError: version `GLIBC_2.34' not found (required by op_cuda.so)", "toolchain",
       "from source"},
      {"", "bitsandbytes: CUDA Setup failed despite GPU being available", "toolchain",
       "BNB_CUDA_VERSION"},
      {"", "ImportError: libc10_cuda.so: cannot open shared object file", "toolchain",
       "exact torch"},
      {"6.1", "RuntimeError: torch.cuda.is_available() is False", "toolchain", "whl/cu126"},
      {"", "jax: Unable to initialize backend 'cuda'", "toolchain", "jax[cuda12]"},
      {"", "RuntimeError: CUDA error: CUBLAS_STATUS_INVALID_VALUE", "toolchain", "LD_LIBRARY_PATH"},
  });
}

TEST(Families, TheMachineIsNotSetUp) {
  expect_first_causes({
      {"", "nvidia-container-cli: initialization error: driver rpc error", "machine",
       "on the host"},
      {"", "nvidia-container-cli: mount error: file exists", "machine", "out of the image"},
      {"", "0/4 nodes are available: 4 Insufficient nvidia.com/gpu", "machine", "device plugin"},
      {"", "WSL2: no CUDA-capable device is detected", "driver-too-old", "wsl --update"},
      {"", "failed call to cuInit: UNKNOWN ERROR (34)", "toolchain", "stubs"},
      {"", "NVRM: GPU 0000:01:00.0: RmInitAdapter failed!", "machine", "nouveau"},
      {"", "Error 304: OS call failed or operation not supported on this OS", "machine",
       "/dev/nvidia"},
      {"", "NCCL WARN Bootstrap : no socket interface found\nncclInternalError", "machine",
       "NCCL_SOCKET_IFNAME"},
      {"", "NCCL error in comm.cpp:9, unhandled system error", "machine", "--ipc=host"},
      {"", "[Rank 1] Watchdog caught collective operation timeout", "program-bug", "every rank"},
      {"", "NCCL WARN Cuda failure 2 'out of memory'\nncclUnhandledCudaError", "global-memory",
       "smaller batch"},
  });
}

TEST(BareErrors, TheReportsVersionsRankTheCauses) {
  expect_first_causes({
      {"8.6", "torch 1.7.1+cu102\nCUDA error: invalid argument", "no-kernel-image",
       "the program has CUDA 10.2"},
      {"9.0",
       "/lib/python3.7/site-packages/torch/a.py\nCUDA error: an illegal memory access was "
       "encountered",
       "no-kernel-image", "CUDA 11.7 at most"},
      {"8.6", "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED", "no-kernel-image",
       "whl/cu126"},
      {"8.6", "torch 2.5.1+cu124\ncuDNN error: CUDNN_STATUS_EXECUTION_FAILED", "program-bug",
       "index"},
      {"6.1", "torch 2.9.0+cu130\nCUDA error: unspecified launch failure", "no-kernel-image",
       "CUDA 8.0 to 12.9"},
      {"", "torch 2.9.0+cu130\nNvidia driver version: 550.54.14\nCUDA is not available",
       "driver-too-old", "driver 580"},
      // Code for 8.6 runs on 8.9, and a line number is no wheel's tag.
      {"8.9", "torch 1.13.1+cu117\nCUDA error: an illegal memory access was encountered",
       "program-bug", "index"},
      {"9.0", "step.cu:102: CUDA error: an illegal memory access was encountered", "program-bug",
       "compute-sanitizer"},
      {"9.0", "torch 1.7.1+cu102\nCUDA error: out of memory", "global-memory", "batch"},
  });
}

TEST(BareErrors, AreNeverCertainAndGetTheOneCommandThatDecides) {
  const std::pair<const char*, const char*> cases[] = {
      {"torch 1.7.1+cu102\nCUDA error: invalid argument", "gpuprobe check ENVIRONMENT"},
      {"CUDA error 36", "gpuprobe doctor"},
      {"ncclSystemError", "NCCL_DEBUG=INFO COMMAND"},
      {"CUDA error: invalid device ordinal", "nvidia-smi -L"},
      {"CUBLAS_STATUS_NOT_INITIALIZED", "nvidia-smi"},
  };
  for (const auto& [log, command] : cases) {
    const ExplainResponse response = explain_report("8.6", log);
    EXPECT_FALSE(response.certain) << log;
    EXPECT_THAT(response.next_steps, ::testing::ElementsAre(command)) << log;
  }
}

TEST(BareErrors, VagueWordsGiveWayToAnyRealError) {
  const ExplainResponse response = explain(
      "No module named 'xformers'\nCUDA out of memory. Tried to allocate 2.00 "
      "GiB\nncclRemoteError");
  EXPECT_TRUE(response.certain);
  EXPECT_EQ(response.causes.at(0).kind, "global-memory");
  for (const char* log : {"No module named 'yaml'", "this image requires an Ampere Altra host",
                          "torch 2.5.1+cu124 on NVIDIA H100", "version `GLIBC_2.34' not found"}) {
    EXPECT_THAT(explain(log).causes, ::testing::IsEmpty()) << log;
  }
}

}  // namespace
}  // namespace gpuprobe::testing
