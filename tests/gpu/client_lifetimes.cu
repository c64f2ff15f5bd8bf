// The client library through resets, unloads, captures, threads and forks, on a real driver.
// usage: client_lifetimes CUBIN, where CUBIN is built from tests/fixtures/h100/kernels.cu
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpuprobe/gpuprobe.hpp>
#include <thread>

#include "expect.hpp"

__global__ void fill(int* out, size_t n) {
  extern __shared__ int stage[];
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (out != nullptr && i < n) out[i] = 1;
}
__global__ void first_used_in_capture() {}
__global__ void opted_in_twice() {}
__global__ void clustered_later() {}
void not_a_kernel() {}

namespace {

bool launches(const gpuprobe::Result<gpuprobe::LaunchConfig>& launch) {
  if (!launch) return std::puts(launch.error().message.c_str()), false;
  fill<<<launch->grid, launch->block, launch->shared>>>(nullptr, 0);
  return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
}

const gpuprobe::Workload kNeedsOptIn{.elements = 4096, .shared_per_block = 60000};

void works_in_a_child_forked_after_connecting() {
  const auto client = gpuprobe::Client::connect();
  EXPECT(client);
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    skip_without_gpu();
    const auto bound = gpuprobe::bind(fill);
    _exit(bound && bound->store().find("none") != 0 && launches(bound->configure(kNeedsOptIn)) ? 0
                                                                                               : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  skip_without_gpu();
  EXPECT(status == 0);
}

void serves_a_pin_at_the_next_refresh() {
  const auto bound = gpuprobe::bind(fill);
  const auto client = gpuprobe::Client::connect();
  if (!EXPECT(bound && client)) return;
  gpuprobe::Record pin;
  pin.choice = gpuprobe::Choice{
      .kernel = bound->kernel().id, .gpu = bound->gpu().name, .values = {{"block", 96}}};
  const auto stored = client->call(gpuprobe::PutRequest{{pin}});
  // gpuprobe::offline stores nothing.
  if (!stored) return void(EXPECT(stored.error().kind == gpuprobe::ErrorKind::kDenied));
  EXPECT(bound->configure({.elements = 5000})->basis == gpuprobe::Basis::kModel);
  EXPECT(bound->refresh());
  EXPECT(bound->configure({.elements = 5000})->block.x == 96);
  EXPECT(gpuprobe::configure(fill, {.elements = 5000})->basis == gpuprobe::Basis::kPinned);
  EXPECT(client->call(gpuprobe::DeleteRequest{stored->keys}));
}

void leaves_the_last_error_alone() {
  EXPECT(!gpuprobe::configure(not_a_kernel, {.elements = 1}));
  EXPECT(cudaPeekAtLastError() == cudaSuccess);
  fill<<<0, 1>>>(nullptr, 0);
  const cudaError_t before = cudaPeekAtLastError();
  EXPECT(gpuprobe::configure(fill, kNeedsOptIn));
  EXPECT(!gpuprobe::check(fill, {.block = 2048}));
  EXPECT(before != cudaSuccess && cudaGetLastError() == before);
}

void survives_a_reset() {
  const auto bound = gpuprobe::bind(fill);
  EXPECT(launches(gpuprobe::configure(fill, kNeedsOptIn)));
  cudaDeviceReset();
  EXPECT(!bound->configure(kNeedsOptIn));
  cudaSetDevice(0);
  EXPECT(launches(gpuprobe::configure(fill, kNeedsOptIn)));
  EXPECT(bound->check({.shared = 60000}).verdict == gpuprobe::Verdict::kUnknown);
}

void works_during_capture() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  const auto launch = gpuprobe::configure(first_used_in_capture, kNeedsOptIn);
  if (EXPECT(launch))
    first_used_in_capture<<<launch->grid, launch->block, launch->shared, stream>>>();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  EXPECT(cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess);
  EXPECT(cudaGraphLaunch(executable, stream) == cudaSuccess);
  EXPECT(cudaStreamSynchronize(stream) == cudaSuccess);
}

void threads_never_lower_each_others_opt_in() {
  std::vector<std::thread> threads;
  for (int t = 0; t < 16; ++t) {
    threads.emplace_back([t] {
      for (int i = 0; i < 200; ++i) {
        EXPECT(launches(gpuprobe::configure(
            fill, {.elements = 1 + i, .shared_per_block = (t * 7919 + i * 331) % 65000})));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void follows_modules_that_are_unloaded(const char* cubin) {
  for (int round = 0; round < 40; ++round) {
    const char* name = round % 2 == 0 ? "plain" : "bounds_128";
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    EXPECT(cuModuleLoad(&module, cubin) == CUDA_SUCCESS);
    cuModuleGetFunction(&function, module, name);
    EXPECT(bool{gpuprobe::check(function, {.block = 256})} == (round % 2 == 0));
    EXPECT(!gpuprobe::bind({function, cubin})->kernel().id.empty());
    cuModuleUnload(module);
  }
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  cuLibraryLoadFromFile(&library, cubin, nullptr, nullptr, 0, nullptr, nullptr, 0);
  cuLibraryGetKernel(&kernel, library, "regs_b");
  EXPECT(gpuprobe::check(kernel, {.block = 768}) && !gpuprobe::check(kernel, {.block = 769}));
  const auto launch = gpuprobe::configure(kernel, kNeedsOptIn);
  float* nothing = nullptr;
  void* arguments[] = {&nothing};
  EXPECT(launch &&
         cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), launch->grid.x, 1, 1, launch->block.x,
                        1, 1, launch->shared, nullptr, arguments, nullptr) == CUDA_SUCCESS);
}

void finds_a_required_block_without_the_file() {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  cuModuleLoadData(&module,
                   ".version 8.0\n.target sm_75\n.address_size 64\n"
                   ".visible .entry k(.param .u64 p) .reqntid 128 { ret; }");
  cuModuleGetFunction(&function, module, "k");
  EXPECT(gpuprobe::check(function, {.block = 128}) && !gpuprobe::check(function, {.block = 256}));
  const auto launch = gpuprobe::configure(function, {.elements = 1 << 24});
  EXPECT(launch && launch->block.x == 128);
}

void finds_a_grid_of_clusters_without_the_file() {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  if (cuModuleLoadData(&module,
                       ".version 9.0\n.target sm_90\n.address_size 64\n.visible .entry k() "
                       ".blocksareclusters .reqntid 32 .reqnctapercluster 2, 2, 1 { ret; }") ==
      CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    return;
  }
  cuModuleGetFunction(&function, module, "k");
  EXPECT(gpuprobe::check(function, {.grid = 3, .block = 32}));
  EXPECT(!gpuprobe::check(function, {.grid = {2, 32768}, .block = 32}));
  const auto launch = gpuprobe::configure(function, {.elements = 640});
  EXPECT(launch && launch->grid.x == 10 && launch->grid.y == 1);
}

void does_not_hide_the_programs_later_opt_in() {
  EXPECT(gpuprobe::configure(opted_in_twice, kNeedsOptIn));
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, opted_in_twice);
  EXPECT(attributes.maxDynamicSharedSizeBytes == 60000);
  cudaFuncSetAttribute(opted_in_twice, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000);
  opted_in_twice<<<1, 1, 100000>>>();
  EXPECT(cudaGetLastError() == cudaSuccess);
}

void notices_cluster_dimensions_that_are_set_later() {
  EXPECT(gpuprobe::check(clustered_later, {.grid = 3}));
  cudaFuncSetAttribute(clustered_later, cudaFuncAttributeRequiredClusterWidth, 2);
  cudaFuncSetAttribute(clustered_later, cudaFuncAttributeRequiredClusterHeight, 1);
  cudaFuncSetAttribute(clustered_later, cudaFuncAttributeRequiredClusterDepth, 1);
  for (const int grid : {3, 4}) {
    const auto verdict = gpuprobe::check(clustered_later, {.grid = grid});
    clustered_later<<<grid, 1>>>();
    EXPECT(verdict.cuda_error == cudaGetErrorName(cudaGetLastError()));
  }
}

}  // namespace

int main(int, char** argv) {
  works_in_a_child_forked_after_connecting();
  serves_a_pin_at_the_next_refresh();
  leaves_the_last_error_alone();
  survives_a_reset();
  works_during_capture();
  threads_never_lower_each_others_opt_in();
  follows_modules_that_are_unloaded(argv[1]);
  finds_a_required_block_without_the_file();
  does_not_hide_the_programs_later_opt_in();
  notices_cluster_dimensions_that_are_set_later();
  finds_a_grid_of_clusters_without_the_file();
  return conclude();
}
