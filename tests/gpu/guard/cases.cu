// The launches that the guard must see on a real GPU, beyond fixtures/h100/faults.cu.
// usage: cases KIND [COUNT]
#include <cooperative_groups.h>
#include <cuda.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

__global__ void empty() {}
__global__ void scale(float* values) { values[threadIdx.x] *= 2; }
__global__ void meet() { cooperative_groups::this_grid().sync(); }
__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// As HVM's evaluator: a local net in dynamic shared memory, beside 1,040 static bytes.
__global__ void evaluate(unsigned* global_net) {
  __shared__ unsigned counters[260];
  extern __shared__ unsigned local_net[];
  counters[threadIdx.x] = local_net[threadIdx.x] = threadIdx.x;
  __syncthreads();
  global_net[threadIdx.x] = counters[127 - threadIdx.x] + local_net[127 - threadIdx.x];
}

void hard_coded_sizes() {
  unsigned* net = nullptr;
  cudaMalloc(&net, 6643974192);
  cudaFuncSetAttribute(evaluate, cudaFuncAttributeMaxDynamicSharedMemorySize, 98304);
  evaluate<<<128, 128, 98304>>>(net);
}

void print_limits() {
  cudaDeviceProp properties;
  int opt_in = 0;
  size_t free = 0, total = 0;
  cudaGetDeviceProperties(&properties, 0);
  cudaDeviceGetAttribute(&opt_in, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
  cudaMemGetInfo(&free, &total);
  std::printf("sms=%d optin=%zu,%d threads=%d memory=%zu,%zu free=%zu clusters=%d\n",
              properties.multiProcessorCount, properties.sharedMemPerBlockOptin, opt_in,
              properties.maxThreadsPerMultiProcessor, properties.totalGlobalMem, total, free,
              properties.clusterLaunch);
}

// Fills the GPU as a careful program does, and then adds `extra` blocks.
void cooperative(int extra) {
  int per_sm = 0, sms = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, meet, 128, 0);
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  cudaLaunchCooperativeKernel((void*)meet, per_sm * sms + extra, 128, nullptr);
}

void cluster(unsigned blocks) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {blocks, 1, 1};
  const cudaLaunchConfig_t config{dim3(32), dim3(32), 0, nullptr, &attribute, 1};
  cudaLaunchKernelEx(&config, empty);
}

// With `cluster_blocks`, the node is then given a cluster of that size.
void graph_node(unsigned threads, unsigned cluster_blocks = 0) {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphCreate(&graph, 0);
  const cudaKernelNodeParams parameters{(void*)empty, dim3(32), dim3(threads)};
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters);
  cudaKernelNodeAttrValue value{};
  value.clusterDim = {cluster_blocks, 1, 1};
  if (cluster_blocks > 0)
    cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value);
}

// Holds a gibibyte in each of seven ways at once.
void allocate_every_way() {
  constexpr size_t kSize = size_t{1} << 30;
  void* pointer = nullptr;
  size_t pitch = 0;
  cudaMalloc(&pointer, kSize);
  cudaFree(pointer);
  cudaMalloc(&pointer, kSize);
  cudaMallocPitch(&pointer, &pitch, 1000, kSize / 1024);
  cudaMallocManaged(&pointer, kSize);
  cudaMallocAsync(&pointer, kSize, nullptr);
  cudaFreeAsync(pointer, nullptr);
  cudaMallocAsync(&pointer, kSize, nullptr);

  cudaArray_t array;
  const cudaChannelFormatDesc four_floats = cudaCreateChannelDesc<float4>();
  cudaMallocArray(&array, &four_floats, 8192, 8192);
  cudaFreeArray(array);
  cudaMallocArray(&array, &four_floats, 8192, 8192);

  CUmemAllocationProp on_device{CU_MEM_ALLOCATION_TYPE_PINNED};
  on_device.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemGenericAllocationHandle handle;
  CUdeviceptr address;
  cuMemCreate(&handle, kSize, &on_device, 0);
  cuMemAddressReserve(&address, kSize, 0, 0, 0);
  cuMemMap(address, kSize, 0, handle, 0);
  cuMemRelease(handle);

  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaMemAllocNodeParams parameters{};
  parameters.poolProps.allocType = cudaMemAllocationTypePinned;
  parameters.poolProps.location.type = cudaMemLocationTypeDevice;
  parameters.bytesize = kSize;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &parameters);
}

void captured(float* values) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  evaluate<<<1, 128, 65536, stream>>>((unsigned*)values);
  cudaStreamEndCapture(stream, &graph);
  if (cudaGraphInstantiate(&executable, graph) == cudaSuccess) cudaGraphLaunch(executable, stream);
}

// Bad launches after many good ones, which the guard has stopped looking at closely.
void late_mistakes(float* values) {
  for (int i = 0; i < 100; ++i) scale<<<1, 32>>>(values);
  scale<<<0, 32>>>(values);
  scale<<<1, 2048>>>(values);
  scale<<<dim3(1, 70000), 32>>>(values);
  scale<<<1, 32>>>((float*)((char*)values + 2));
}

// The median cost of a launch in nanoseconds, over batches that the launch queue can hold.
double launch_cost(float* values, bool with_pointer, long batches) {
  constexpr int kBatch = 500;
  std::vector<double> costs;
  for (long batch = 0; batch < batches; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kBatch; ++i) with_pointer ? scale<<<1, 32>>>(values) : empty<<<1, 32>>>();
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    costs.push_back(took.count() / kBatch);
    cudaDeviceSynchronize();
  }
  std::sort(costs.begin(), costs.end());
  return costs[costs.size() / 2];
}

// Prints the peak memory in KiB after each tenth of many launches, of ever-changing shapes.
void many_launches(long count) {
  for (long i = 1; i <= count; ++i) {
    empty<<<dim3(1 + i % 16, 1 + i / 16 % 8), 1 + i / 128 % 256>>>();
    rusage usage;
    if (i % (count / 10) == 0 && getrusage(RUSAGE_SELF, &usage) == 0)
      std::printf("%ld ", usage.ru_maxrss);
  }
}

int main(int argc, char** argv) {
  const std::string kind = argc > 1 ? argv[1] : "";
  const long count = argc > 2 ? std::atol(argv[2]) : 0;
  float* values = nullptr;
  cudaMalloc(&values, 4096);
  if (kind == "hvm") hard_coded_sizes();
  if (kind == "limits") print_limits();
  if (kind == "cooperative") cooperative(count);
  if (kind == "cluster") cluster(count);
  if (kind == "node") graph_node(count);
  if (kind == "node-cluster") graph_node(32, count);
  if (kind == "allocate") allocate_every_way();
  if (kind == "captured") captured(values);
  if (kind == "spin") spin<<<1, 1>>>(count);
  if (kind == "device") cudaSetDevice(count);
  if (kind == "wild") scale<<<1, 32>>>(values + (1L << 36));
  if (kind == "late") late_mistakes(values);

  if (kind == "cost")
    std::printf("%.0f %.0f\n", launch_cost(values, false, count), launch_cost(values, true, count));
  if (kind == "many") many_launches(count);
  const cudaError_t launch = cudaGetLastError(), sync = cudaDeviceSynchronize();
  std::printf("launch=%s sync=%s\n", cudaGetErrorName(launch), cudaGetErrorName(sync));
  return launch != cudaSuccess || sync != cudaSuccess;
}
