#include "core/explain/explain.hpp"

#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/explain/log.hpp"
#include "core/explain/phrase_finder.hpp"
#include "io/json.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> kinds(const ExplainResponse& response, std::size_t most = 3) {
  std::vector<std::string> found;
  for (const Cause& cause : response.causes) {
    if (found.size() < most) found.push_back(cause.kind);
  }
  return found;
}

using Case = std::pair<const char*, const char*>;

TEST(Explain, WordsThatSettleTheKindAreCertain) {
  const Case cases[] = {
      {"shared-memory",
       "OutOfResources: out of resource: shared memory, Required: 147456, Hardware limit: 65536."},
      {"shared-memory",
       "ERROR: Amount of dynamic shared memory exceeds device limit (64.000 KiB > 48.000 KiB)."},
      {"shared-memory",
       "nvlink error   : Entry function 'k' uses too much shared data (0x10000 bytes, 0xc000 max)"},
      {"shared-memory", "what():  Kokkos::Impl::ParallelFor< Cuda > insufficient shared memory"},
      {"shared-memory",
       "No valid triton configs. OutOfMemoryError: out of resource: triton_mm Required: 131072 "
       "Hardware limit:101376"},
      {"registers", "numba says: CUDA error: too many resources requested for launch"},
      {"registers", "CUDA error 701 in solve.cu:88"},
      {"grid",
       "ERROR: LogNumber of blocks in y-dimension exceeds device limit (80000 > 65535).\ncaused "
       "by: "
       "CUDA error: invalid argument (code 1, ERROR_INVALID_VALUE)"},
      {"grid", "ArgumentError: Grid dimensions should be non-null"},
      {"block",
       "triton.runtime.errors.OutOfResources: out of resource: threads, Required: 2048, Hardware "
       "limit: 1024."},
      {"no-kernel-image", "CUDADriverError: CUDA_ERROR_NO_BINARY_FOR_GPU"},
      {"no-kernel-image",
       "UserWarning:\nNVIDIA GeForce RTX 5080 with CUDA capability sm_120 is not compatible with "
       "the current PyTorch installation.\nRuntimeError: CUDA error: no kernel image is available "
       "for execution on the device"},
      {"driver-too-old",
       "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)."},
      {"driver-too-old",
       "CudaAPIError: [222] Call to cuLinkAddData results in "
       "CUDA_ERROR_UNSUPPORTED_PTX_VERSION\nptxas application ptx input, line 9; fatal   : "
       "Unsupported .version 8.4; current version is '8.2'"},
      {"alignment",
       "========= Invalid __global__ read of size 16 bytes\n=========     Address 0x7f3a00000004 "
       "is misaligned\n========= Program hit cudaErrorLaunchFailure (error 719)"},
      {"stack",
       "CUDA Exception: Lane User Stack Overflow\nThread 1 received signal CUDA_EXCEPTION_2"},
      {"stack",
       "========= Stack overflow\n=========     at walk(Node *)+0x10\nunspecified launch failure"},
      {"global-memory",
       "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.50 GiB. GPU 0 has a total "
       "capacity of 7.6 GiB"},
      {"global-memory",
       "cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 8,000,000,000 bytes"},
      {"global-memory",
       "XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 17179869184 "
       "bytes."},
      {"parameter-size",
       "step.cu(12): Error: Formal parameter space overflowed (4800 bytes required, max 4096 bytes "
       "allowed) in function _Z4step4Args"},
      {"cooperative", "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE"},
      {"cluster", "launch returned cudaErrorInvalidClusterSize"},
      {"watchdog", "CUDA error: the launch timed out\nand was terminated"},
      {"toolchain", "nvcc fatal   : Unsupported gpu architecture 'compute_35'"},
      {"program-bug",
       "Indexing.cu:1308: lookup: block: [3,0,0], thread: [9,0,0] Assertion `index < size` "
       "failed."},
  };
  for (const auto& [kind, log] : cases) {
    const ExplainResponse response = explain(log);
    EXPECT_THAT(kinds(response), ElementsAre(kind)) << log;
    EXPECT_TRUE(response.certain) << log;
  }
}

TEST(Explain, WordsThatOnlyPointToAKindRankItFirst) {
  const Case cases[] = {
      {"shared-memory",
       "CUDA error: invalid argument\n  cudaFuncSetAttribute(kernel, "
       "cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)"},
      {"shared-memory", "========= Invalid __shared__ write of size 4 bytes"},
      {"registers", "ERROR: LogNumber of threads per block exceeds kernel limit (1024 > 640)."},
      {"toolchain",
       "ptxas k.ptx, line 40; error   : Feature '.bf16' requires .target sm_80 or higher"},
      {"shared-memory",
       "this kernel needs 66560 bytes of shared memory, and the device only has 65536"},
      {"stack", "ptxas error : Entry function 'k' uses too much local data"},
      {"grid", "Triton Error [CUDA]: invalid argument"},
      {"registers",
       "pycuda._driver.LaunchError: cuLaunchKernel failed: too many resources requested for "
       "launch"},
      {"registers", "cuda runtime error (7) at conv.cu:31"},
      {"stack", "cuLaunchKernel failed: CUDA_ERROR_OUT_OF_MEMORY"},
      {"index-overflow",
       "RuntimeError: Expected canUse32BitIndexMath(input) to be true, but got false."},
      {"toolchain",
       "ptxas /tmp/k.ptx, line 5; fatal   : Unsupported .version 8.7; current version is '8.4'"},
      {"no-kernel-image", "CUDA error: invalid device function"},
      {"driver-too-old", "Error 804: forward compatibility was attempted on non supported HW"},
      {"program-bug",
       "warning #20011-D: calling a __host__ function from a __host__ __device__ function\nan "
       "illegal instruction was encountered"},
  };
  for (const auto& [kind, log] : cases) {
    const ExplainResponse response = explain(log);
    EXPECT_THAT(kinds(response, 1), ElementsAre(kind)) << log;
    EXPECT_FALSE(response.certain) << log;
    EXPECT_FALSE(response.next_steps.empty()) << log;
  }
}

TEST(Explain, AFailureThatTheProgramSurvivedOrASecondOneRemovesCertainty) {
  for (const char* log : {
           "WARNING autotuner: out of resource: shared memory, Required: 131072, Hardware limit: "
           "101376\nCUDA error: an illegal memory access was encountered",
           "out of resource: shared memory, Required: 131072, Hardware limit: 101376\nCUDA error: "
           "an illegal memory access was encountered",
           "CUDA out of memory. Tried to allocate 2.00 GiB\nCUDA error: an illegal memory access "
           "was encountered",
           "CUDA out of memory. Tried to allocate more than 1EB memory.",
           "CUDA error: misaligned address\nCUDA error: too many resources requested for launch",
           "Stack size for entry function 'k' cannot be statically determined\nCUDA error: "
           "misaligned address",
           "an illegal memory access was encountered\nCompile with `TORCH_USE_CUDA_DSA` to enable "
           "device-side assertions.",
       }) {
    EXPECT_FALSE(explain(log).certain) << log;
  }
}

TEST(Explain, OtherProgramsErrorsAreNotCudas) {
  for (const char* log :
       {"OSError: [Errno 22] Invalid argument", "Illegal instruction (core dumped)",
        "epoch 701: loss 0.716", "HTTP error code 700", "CUDA error: no error"}) {
    EXPECT_THAT(explain(log).causes, IsEmpty()) << log;
  }
}

TEST(Explain, AnErrorIsKnownByItsNumberOrAnyOfItsNames) {
  for (const char* text :
       {"700", " 700\n", "77", "cudaErrorIllegalAddress", "CUDA_ERROR_ILLEGAL_ADDRESS",
        "illegal-address", "CudaError::IllegalAddress", "\x1b[31mCUDA error 700\x1b[0m"}) {
    EXPECT_EQ(explain(text).cuda_error, "cudaErrorIllegalAddress") << text;
  }
  for (const CudaError& error : cuda_errors()) {
    EXPECT_EQ(explain(error.name).cuda_error, error.name);
    EXPECT_EQ(explain(cat(error.number)).certain, error.decides) << error.name;
  }
}

TEST(Explain, TheRulesDecideFromALaunchsNumbers) {
  const Case cases[] = {
      {"grid/too-large",
       "failed to launch CUDA kernel: fusion_3 with block dimensions: 128x1x1 and grid dimensions: "
       "4x70000x1: CUDA_ERROR_INVALID_VALUE"},
      {"grid/empty",
       "Failed to launch CUDA kernel: k; block dims: 128x1x1; grid dims: 0x1x1; shared memory "
       "size: 0: CUDA_ERROR_INVALID_VALUE"},
      {"grid/empty", "grid dims: 0x4x1; block dims: 128x1x1: CUDA_ERROR_INVALID_VALUE"},
      {"block/too-many-threads",
       "CUDALaunch Error: CUDA_ERROR_INVALID_VALUE\n grid=(8,1,1),  block=(64,32,1)"},
      {"block/dimension-too-large",
       "k<<<dim3(2, 2), dim3(1, 1, 65)>>>: invalid configuration argument"},
      {"shared-memory/too-large",
       "Device 0: \x1b[1mNVIDIA GeForce RTX 3060\x1b[0m\nk<<<4, 128, 120000>>> CUDA error: invalid "
       "argument"},
  };
  for (const auto& [code, log] : cases) {
    const ExplainResponse response = explain(log);
    ASSERT_TRUE(response.certain) << log;
    EXPECT_EQ(response.causes[0].findings.at(0).code, code);
  }
}

TEST(Explain, NumbersThatMayBeSomethingElseDecideNothing) {
  for (const char* log : {"k<<<4, 128, 120000>>> CUDA error: invalid argument",
                          "BLOCK_SIZE=4096\nTriton Error [CUDA]: invalid argument",
                          "max grid=(2147483647, 65535, 65535), max block=(1024, 1024, 64)\nCUDA "
                          "error: invalid argument",
                          "grid=(0,0,0) block=(0,0,0): an illegal memory access was encountered"}) {
    EXPECT_FALSE(explain(log).certain) << log;
  }
}

TEST(Explain, ALaunchWithinTheLimitsRulesThemOut) {
  const ExplainResponse response = explain("k<<<64, 256, 65536>>> CUDA error: invalid argument");
  EXPECT_THAT(kinds(response, 2), ElementsAre("shared-memory", "program-bug"));
  EXPECT_THAT(response.notes, Contains(HasSubstr("64 x 1 x 1 grid is within")));
}

TEST(Explain, TheGpuIsTakenFromTheLogUnlessItNamesSeveral) {
  EXPECT_EQ(explain("GPU 0: NVIDIA GeForce GTX 1080 Ti, 11 GB\n701").gpu,
            "NVIDIA GeForce GTX 1080 Ti");
  EXPECT_EQ(explain("device with compute capability 7.5").gpu, "sm_75");
  EXPECT_EQ(explain("GPU 0: RTX 3090\nGPU 1: GTX 1080").gpu, std::nullopt);
  EXPECT_EQ(explain("NVIDIA driver 535.104, nvidia-smi 535").gpu, std::nullopt);
}

TEST(Explain, ABinaryShowsWhichKernelsCouldBeAtFault) {
  const std::vector<Profile> gpus{h100()};
  std::vector<Kernel> kernels{h100_kernel("regs_b"),
                              {.name = "walk", .registers = 32, .static_shared = 0}};
  const ExplainResponse refused = explain("too many resources requested for launch", gpus, kernels);
  ASSERT_EQ(refused.causes.at(0).findings.size(), 1);
  EXPECT_THAT(refused.causes[0].findings[0].message, HasSubstr("regs_b"));
  EXPECT_EQ(refused.causes[0].findings[0].limit, 768);

  kernels[1].unbounded_stack = true;
  const ExplainResponse faulted =
      explain("an illegal memory access was encountered", gpus, kernels);
  EXPECT_THAT(kinds(faulted, 1), ElementsAre("stack"));
  EXPECT_FALSE(faulted.certain);
}

TEST(FiveReports, CudaJlIsTheToolchainsAndNoLaunchValueHelps) {
  const ExplainResponse response =
      explain("ERROR: LLVM error: Cannot cast between two non-generic address spaces");
  EXPECT_TRUE(response.certain);
  EXPECT_THAT(kinds(response), ElementsAre("toolchain"));
  EXPECT_THAT(response.causes[0].message, HasSubstr("no launch value helps"));
}

TEST(FiveReports, SyclsLogDoesNotDecide) {
  const ExplainResponse response = explain(
      "PI CUDA ERROR:\n\tValue:           700\n\tName:            CUDA_ERROR_ILLEGAL_ADDRESS\n"
      "\tFunction:        wait\nNative API failed. Native API returns: -999 (Unknown PI error)");
  EXPECT_FALSE(response.certain);
  EXPECT_THAT(kinds(response), ElementsAre("program-bug", "index-overflow", "global-memory"));
  EXPECT_THAT(response.next_steps,
              ElementsAre("gpuprobe run -- COMMAND", "compute-sanitizer COMMAND"));
}

TEST(FiveReports, AcceleratesCauseIsNotTextureAlignment) {
  const ExplainResponse response =
      explain("CUDA Exception: misaligned address", std::vector{h100()});
  EXPECT_THAT(kinds(response), ElementsAre("alignment"));
  EXPECT_THAT(response.notes,
              Contains(HasSubstr("texture alignment of 512 bytes is not the cause")));
}

TEST(Explain, AnExcerptOfALargeLogGivesTheSameAnswer) {
  std::string filler;
  for (int step = 0; step < 20'000; ++step) filler += cat("step ", step, " on NVIDIA grid ok\r\n");
  const std::string log = cat("GPU: RTX 3060\n", filler,
                              "k<<<4, 128, 120000>>>\nCUDA error: invalid argument\n", filler);
  EXPECT_LT(excerpt(log).size(), 8'000);
  EXPECT_TRUE(explain(log).certain);
  EXPECT_EQ(to_json(explain(excerpt(log))), to_json(explain(log)));
}

TEST(PhraseFinder, FindsOverlappingPhrasesAtTheEndsOfWords) {
  const std::string_view entries[] = {"out of resource", "launch out of resources|of resources"};
  std::vector<std::string_view> found;
  for (const auto& hit : PhraseFinder(entries).find("LAUNCH_OUT_OF_RESOURCES; OutOf\nResource!")) {
    found.push_back(hit.text);
  }
  EXPECT_THAT(found, ElementsAre("LAUNCH_OUT_OF_RESOURCES", "OF_RESOURCES", "OutOf\nResource"));
}

}  // namespace
}  // namespace gpuprobe::testing
