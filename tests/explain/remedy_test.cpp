#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/explain/explain.hpp"
#include "core/kernel/torch_wheels.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

ExplainResponse explain_on(std::string_view capability, std::string_view log) {
  if (capability.empty()) return explain(log);
  return explain(log, std::vector{any_gpu(capability)});
}

TEST(Remedy, NamesTheVersionOrSettingThatThisPersonNeeds) {
  const struct {
    const char* capability;
    const char* log;
    const char* kind;
    const char* advice;
  } cases[] = {
      {"",
       "Quadro P2000 with CUDA capability sm_61 is not compatible with the current PyTorch "
       "installation.",
       "no-kernel-image", "whl/cu126"},
      {"12.0", "RuntimeError: CUDA error: no kernel image is available", "no-kernel-image",
       "whl/cu128"},
      {"8.9", "RuntimeError: CUDA error: no kernel image is available", "no-kernel-image",
       "TORCH_CUDA_ARCH_LIST=8.9"},
      {"8.6", "Kokkos::Cuda::initialize ERROR: likely mismatch of architecture", "no-kernel-image",
       "Kokkos_ARCH_AMPERE86"},
      {"12.1", "Arch conditional MMA instruction used without targeting it", "no-kernel-image",
       "code=sm_121a"},
      {"12.0", "CUDA error (hopper/flash_fwd_launch_template.h:9): invalid argument",
       "no-kernel-image", "FlashAttention 2"},
      {"", "CUDA out of memory. Tried to allocate 65000.00 GiB.", "no-kernel-image", "rebuild"},
      {"", "nvcc fatal : Unsupported gpu architecture 'compute_70'", "toolchain",
       "CUDA 9.0 to 12.9"},
      {"", "triton: ptxas fatal : Value 'sm_103a' is not defined for option 'gpu-name'",
       "toolchain", "CUDA 12.9 or newer"},
      {"", "ValueError: Unknown CUDA arch (8.9) or GPU not supported", "toolchain",
       "CUDA 11.8 or newer"},
      {"", "ptxas k.ptx, line 5; fatal : Unsupported .version 8.7; current version is '8.4'",
       "toolchain", "ptxas of CUDA 12.8"},
      {"", "ImportError: libcublas.so.11: cannot open shared object file", "toolchain",
       "built for CUDA 11"},
      {"", "Could not locate cudnn_ops64_9.dll.", "toolchain", "cuDNN 9"},
      {"",
       "ptxas application ptx input, line 9; fatal : Unsupported .version 8.4; current version is "
       "'8.2'",
       "driver-too-old", "driver 550"},
      {"6.1", "torch: The NVIDIA driver on your system is too old (found version 11040).",
       "driver-too-old", "whl/cu118"},
      {"", "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.8, please",
       "driver-too-old", "driver 570"},
      {"", "ggml-cuda.cu:90: CUDA error: device kernel image is invalid", "driver-too-old",
       "update the driver"},
      {"", "vllm: No available memory for the cache blocks.", "global-memory", "--max-model-len"},
      {"", "ggml: allocating 9000 MiB on device 0: cudaMalloc failed: out of memory",
       "global-memory", "-ngl"},
      {"", "jaxlib: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 8589934592 bytes.",
       "global-memory", "XLA_CLIENT_MEM_FRACTION"},
      {"", "onnxruntime: Failed to allocate memory for requested buffer of size 99000000",
       "global-memory", "arena_extend_strategy"},
      {"",
       "CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of 24.00 GiB of "
       "which 1.00 GiB is free. Of the allocated memory 5.00 GiB is allocated by PyTorch, and 1.00 "
       "GiB is reserved by PyTorch but unallocated.",
       "global-memory", "hold about 17 GiB"},
      {"",
       "CUDA out of memory. Tried to allocate 2.00 GiB (GPU 0; 24.00 GiB total capacity; 15.00 GiB "
       "already allocated; 1.00 GiB free; 22.00 GiB reserved in total by PyTorch)",
       "global-memory", "expandable_segments"},
      {"", "cudaHostAlloc failed: CUDA error: out of memory", "global-memory", "pinned"},
      {"",
       "GPU 0: NVIDIA GeForce RTX 4090\nGPU 1: Tesla T4\nBatchPrefillWithPagedKVCache failed with "
       "error invalid argument",
       "shared-memory", "65536 bytes"},
      {"", "Triton Error [CUDA]: device kernel image is invalid", "driver-too-old",
       "TRITON_PTXAS_PATH"},
      {"", "No such file or directory: '/opt/cuda/bin/nvcc'", "toolchain", "CUDA_HOME"},
      {"", "RuntimeError: CUDA error: an illegal memory access was encountered", "program-bug",
       "number of classes"},
      {"", "CudaAPIError: [34]", "toolchain", "stubs folder"},
      {"", "Error 802: system not yet initialized", "machine", "nvidia-fabricmanager"},
      {"",
       "CUDA error: unspecified launch failure\nNVRM: Xid (PCI:0000:41:00): 79, GPU has fallen off "
       "the bus.",
       "machine", "power"},
      {"",
       "Loss.cu:250: nll: block: [0,0,0], thread: [3,0,0] Assertion `t >= 0 && t < n_classes` "
       "failed.",
       "program-bug", "labels from 0"},
  };
  for (const auto& [capability, log, kind, advice] : cases) {
    const ExplainResponse response = explain_on(capability, log);
    ASSERT_THAT(response.causes, Not(IsEmpty())) << log;
    EXPECT_EQ(response.causes[0].kind, kind) << log;
    EXPECT_THAT(response.causes[0].fix, HasSubstr(advice)) << log;
  }
}

TEST(Remedy, InductorsFiguresAreReadHoweverTheLineIsWrapped) {
  const std::string line =
      "InductorError: No valid triton configs. OutOfMemoryError: out of resource: "
      "triton_tem_fused_flex_attention_0 Required: 139264 Hardware limit:101376";
  for (std::size_t column = 60; column < line.size(); ++column) {
    const std::string log = cat(line.substr(0, column), '\n', line.substr(column));
    const ExplainResponse response = explain_on("8.6", log);
    ASSERT_TRUE(response.certain) << log;
    const Cause& cause = response.causes.at(0);
    ASSERT_EQ(cause.findings.size(), 1) << log;
    EXPECT_EQ(cause.findings[0].requested, 139264) << log;
    EXPECT_EQ(cause.findings[0].limit, 101376) << log;
    EXPECT_THAT(cause.fix + cause.findings[0].fix, Not(HasSubstr("cudaFuncSetAttribute")));
  }
  EXPECT_THAT(explain(line).causes.at(0).fix, HasSubstr("kernel_options"));
}

TEST(Remedy, NumbersOfOtherMessagesAreNotRead) {
  const ExplainResponse dated = explain(
      "Shared memory size limit exceeded.\n2031-04-09 10:11:12 step 700000 of 90000 has 80000 "
      "bytes");
  EXPECT_THAT(dated.causes.at(0).findings, IsEmpty());
  EXPECT_EQ(explain("[TRT] [E] Error Code 9: cuda engine is null").cuda_error, std::nullopt);
  EXPECT_EQ(explain("needs compute capability 8.0 or higher; capability < 7.5").gpu, std::nullopt);
}

TEST(Remedy, AProgramThatRefusesTheArchitectureIsCertain) {
  for (const char* log : {"RuntimeError: FlashAttention only supports Ampere GPUs or newer.",
                          "ValueError(\"type fp8e4nv not supported in this architecture.\")",
                          "ValueError: num_ctas > 1 requires NVIDIA SM90+ (Hopper)."}) {
    const ExplainResponse response = explain_on("7.5", log);
    EXPECT_TRUE(response.certain) << log;
    EXPECT_EQ(response.causes.at(0).kind, "no-kernel-image");
    EXPECT_THAT(response.causes[0].fix, HasSubstr("compute capability 7.5"));
  }
}

TEST(Remedy, PyTorchsWarningIsHarmlessOnlyWithinAMajorVersionThatItCovers) {
  const char* warning =
      "Minimum and Maximum cuda capability supported by this version of PyTorch is\n"
      "    (7.5) - (12.0)";
  const ExplainResponse covered = explain_on("12.1", warning);
  EXPECT_THAT(covered.causes, IsEmpty());
  EXPECT_THAT(covered.notes, Contains(HasSubstr("harmless")));
  EXPECT_TRUE(explain_on("7.0", warning).certain);
}

TEST(Remedy, NothingIsCertainWithoutCudaEvenOnAGivenGpu) {
  for (const char* log :
       {"Using device cuda:0\nBus error in worker. This might be insufficient shared memory (shm).",
        "ERROR: out of shared memory\nHINT: You might need to increase max_locks_per_transaction.",
        "a.c:3:9: runtime error: load of misaligned address 0x55d1 for type 'int'",
        "cc1plus: out of memory allocating 65536 bytes", "g++: internal compiler error: Killed",
        "Error: browser launch timed out", "Error: launch timeout", "Job 3 died due to signal 9"}) {
    EXPECT_FALSE(explain_on("8.6", log).certain) << log;
  }
  EXPECT_FALSE(explain("hipErrorNoBinaryForGpu: Unable to find code object").certain);
}

TEST(Remedy, ACapabilityBeyondTheTableStillNamesTheGpu) {
  const ExplainResponse response =
      explain("Device 0: compute capability 14.0\nCUDA error: no kernel image is available");
  EXPECT_EQ(response.gpu, "sm_140");
  EXPECT_TRUE(response.certain);
}

TEST(TorchWheels, SuitTheGpuAndItsDriver) {
  EXPECT_EQ(torch_wheels_for({6, 1}).at(0).tag(), "cu126");
  EXPECT_EQ(torch_wheels_for({8, 6}, 11040).at(0).tag(), "cu118");
  EXPECT_EQ(torch_wheels_for({12, 1}).at(0).tag(), "cu130");
  EXPECT_THAT(torch_wheel_advice({12, 0}, 11080), HasSubstr("driver 570"));
  EXPECT_THAT(torch_wheel_advice({8, 7}), HasSubstr("JetPack"));
  EXPECT_THAT(torch_wheel_advice({3, 5}), HasSubstr("no current PyTorch wheel"));
}

}  // namespace
}  // namespace gpuprobe::testing
