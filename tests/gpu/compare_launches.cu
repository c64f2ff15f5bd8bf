// Makes seeded launches near every limit, and compares gpuprobe's answer with the driver's.
// usage: compare_launches [SEED [LAUNCHES [MULTIPROCESSORS [paired]]]]
// With MULTIPROCESSORS it runs in a green context of so many, which may be split off in pairs.
#include <cuda.h>

#include <algorithm>
#include <gpuprobe/gpuprobe.hpp>
#include <random>
#include <set>

#include "../fixtures/h100/kernels.cu"
#include "expect.hpp"

KERNEL(barriers_5, , asm volatile("bar.sync 4;"))
KERNEL(barriers_16, , asm volatile("bar.sync 15;"))
KERNEL(stack_8k, , volatile float frame[2048]; frame[int(p[0])] = 1; p[0] = frame[int(p[1])])
KERNEL(cluster_any, __cluster_dims__(), p[threadIdx.x] = 1)
#if CUDART_VERSION >= 13000
KERNEL(grid_of_clusters, __block_size__((64, 1, 1), (2, 2, 1)), p[threadIdx.x] = 1)
#define NEWER_KERNELS grid_of_clusters
#else
#define NEWER_KERNELS
#endif

namespace {

using gpuprobe::Count;
using gpuprobe::Dim3;
using KernelPointer = void (*)(float*);

constexpr KernelPointer kKernels[] = {
    plain,        regs_a,      regs_b,       regs_c,          regs_d,     regs_e,
    shared_100,   shared_16k,  shared_48k,   regs_and_shared, bounds_128, bounds_200,
    bounds_384_2, cluster_2,   cluster_2x2,  cluster_max_4,   barriers_5, barriers_16,
    stack_8k,     cluster_any, NEWER_KERNELS};

std::mt19937_64 generator;
Count up_to(Count most) { return static_cast<Count>(generator() % (most + 1)); }
bool one_in(int n) { return generator() % n == 0; }
template <class T>
T any_of(std::initializer_list<T> options) {
  return options.begin()[generator() % options.size()];
}

struct Trial {
  gpuprobe::Proposal launch;
  Count opt_in = 0;
  bool non_portable = false;
  int carveout = -1;
};

Trial invent(const gpuprobe::BoundKernel& bound) {
  const gpuprobe::Kernel& kernel = bound.kernel();
  const Count by_default = *bound.gpu().shared_per_block - *kernel.static_shared;
  const Count at_most = *bound.gpu().shared_per_block_optin - *kernel.static_shared;
  const Count threads = *kernel.max_threads;
  Trial trial;
  gpuprobe::Proposal& launch = trial.launch;
  launch.block =
      one_in(8) ? any_of<Dim3>({{0}, {1025}, {1, 1, 65}, {2, 8, 64}, {1, 1024}, {33, 32}})
                : Dim3{any_of<Count>({threads, threads + 1, 1 + up_to(threads - 1), 32, 64, 1024})};
  launch.shared = one_in(2) ? 0
                            : any_of<Count>({by_default, by_default + 1, at_most, at_most + 1,
                                             up_to(at_most), up_to(8192)});
  trial.opt_in = std::clamp<Count>(
      any_of<Count>({by_default, launch.shared, launch.shared, launch.shared - 1, at_most}), 0,
      at_most);
  if (one_in(4)) {
    launch.cluster = any_of<Dim3>(
        {{1}, {2}, {2, 2}, {3}, {4}, {8}, {2, 2, 2}, {9}, {16}, {4, 4}, {17}, {0, 1}, {0, 0, 0}});
  }
  trial.non_portable = one_in(2);
  launch.cooperative = one_in(4);
  if (one_in(10)) trial.carveout = any_of<Count>({0, 25, 50, 100});
  const Count wave = *bound.gpu().multiprocessors * (1 + up_to(one_in(2) ? 3 : 32));
  launch.grid =
      one_in(12)
          ? any_of<Dim3>({{0}, {2, 65536}, {2, 2, 65536}, {2, 65534}, {2147483648}})
          : any_of<Dim3>(
                {{wave}, {wave + 1}, {wave / 2, 2}, {144, 4, 2}, {16, 4, 2}, {1 + up_to(99)}});
  return trial;
}

dim3 to_dim3(const Dim3& size) { return dim3(size.x, size.y, size.z); }

cudaError_t launch_it(KernelPointer kernel, const gpuprobe::Proposal& launch) {
  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t config{to_dim3(launch.grid),
                            to_dim3(launch.block),
                            static_cast<size_t>(launch.shared),
                            nullptr,
                            attributes,
                            0};
  if (launch.cluster) {
    cudaLaunchAttribute& attribute = attributes[config.numAttrs++];
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim.x = launch.cluster->x;
    attribute.val.clusterDim.y = launch.cluster->y;
    attribute.val.clusterDim.z = launch.cluster->z;
  }
  if (launch.cooperative) {
    cudaLaunchAttribute& attribute = attributes[config.numAttrs++];
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  }
  const cudaError_t error = cudaLaunchKernelEx(&config, kernel, static_cast<float*>(nullptr));
  cudaGetLastError();
  return error;
}

void report(const gpuprobe::BoundKernel& bound, const Trial& trial,
            const gpuprobe::LaunchVerdict& ours, const char* error, int blocks) {
  std::string kind =
      std::string(error) +
      (ours.cuda_error == error ? " occupancy" : " not " + ours.cuda_error.value_or("unknown"));
  for (const gpuprobe::Finding& finding : ours.findings) kind += " " + finding.code;
  kind += trial.carveout < 0 ? "" : " with a carve-out";
  kind += trial.launch.cluster ? " in clusters" : "";
  static std::set<std::string> seen;
  if (!seen.insert(kind).second) return;
  const gpuprobe::Proposal& l = trial.launch;
  const Dim3 c = l.cluster.value_or(Dim3{0, 0, 0});
  std::printf(
      "%s\n  %s grid %ld,%ld,%ld block %ld,%ld,%ld shared %ld opt-in %ld cluster %ld,%ld,%ld "
      "non-portable %d cooperative %d carveout %d blocks %d, ours %ld\n",
      kind.c_str(), bound.kernel().name.c_str(), l.grid.x, l.grid.y, l.grid.z, l.block.x, l.block.y,
      l.block.z, Count{l.shared}, trial.opt_in, c.x, c.y, c.z, trial.non_portable, l.cooperative,
      trial.carveout, blocks, ours.blocks_per_sm.value_or(-1));
}

// Returns whether gpuprobe gave a verdict.
bool compare(KernelPointer kernel, const gpuprobe::BoundKernel& bound) {
  const Trial trial = invent(bound);
  const gpuprobe::Proposal& launch = trial.launch;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, trial.opt_in);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, trial.non_portable);
  cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, trial.carveout);
  const gpuprobe::LaunchVerdict ours = bound.check(launch);
  const char* error = cudaGetErrorName(launch_it(kernel, launch));
  int blocks = -1;
  // The client reads the carve-out only where it decides the verdict.
  const bool comparable = ours.blocks_per_sm && (trial.carveout < 0 || launch.cooperative);
  if (comparable) {
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, kernel, launch.block.x * launch.block.y * launch.block.z, launch.shared);
    cudaGetLastError();
  }
  const bool decided = ours.verdict != gpuprobe::Verdict::kUnknown;
  ++expectations;
  if ((decided && (ours.cuda_error.value_or(error) != error ||
                   bool{ours} != (error == std::string("cudaSuccess")))) ||
      (comparable && ours.blocks_per_sm != blocks)) {
    ++failures;
    report(bound, trial, ours, error, blocks);
  }
  return decided;
}

void launch_a_suggestion(KernelPointer kernel, const gpuprobe::BoundKernel& bound) {
  const bool cooperative = one_in(3);
  const auto config = bound.configure(
      {.elements = any_of<Dim3>(
           {{1 + up_to(1 << 20)}, {1 + up_to(999), 1 + up_to(999)}, {9, 1 + up_to(99), 70}}),
       .multiple_of = any_of<Count>({0, 0, 32, 96}),
       .shared_per_thread = any_of<Count>({0, 0, 8, 200, 2000}),
       .grid_stride = one_in(2),
       .cooperative = cooperative,
       .any_block_size = one_in(2)});
  if (config)
    EXPECT(launch_it(kernel, {config->grid, config->block, config->shared, std::nullopt,
                              cooperative}) == cudaSuccess);
}

void enter_green_context(unsigned multiprocessors, bool paired) {
  CUdevResource whole;
  CUdevResource share;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  unsigned groups = 1;
  cudaFree(nullptr);
  cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM);
  // 1 is CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, which CUDA 12.4 does not name.
  cuDevSmResourceSplitByCount(&share, &groups, &whole, nullptr, paired ? 1 : 0, multiprocessors);
  cuDevResourceGenerateDesc(&description, &share, 1);
  cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  EXPECT(cuCtxFromGreenCtx(&context, green) == CUDA_SUCCESS);
  cuCtxSetCurrent(context);
}

}  // namespace

int main(int argc, char** argv) {
  skip_without_gpu();
  const unsigned long seed = argc > 1 ? std::stoul(argv[1]) : std::random_device()();
  const int launches = argc > 2 ? std::stoi(argv[2]) : 20000;
  generator.seed(seed);
  if (argc > 3) enter_green_context(std::stoi(argv[3]), argc > 4);
  int undecided = 0;
  for (const KernelPointer kernel : kKernels) {
    const auto bound = gpuprobe::bind(kernel);
    if (!EXPECT(bound && !bound->kernel().id.empty())) continue;
    for (size_t i = 0; i < launches / std::size(kKernels); ++i) {
      undecided += !compare(kernel, *bound);
      if (i % 10 == 0) launch_a_suggestion(kernel, *bound);
    }
    EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  }
  std::printf("seed %lu, CUDA %d: %d launches, %d of them unknown\n", seed, CUDART_VERSION,
              launches, undecided);
  return conclude();
}
