// Small programs for the dry run, chosen by the first argument. Each prints what it sees, and exits
// 1 at the first call that fails, unless the case says otherwise.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#define CHECK(call) check((call), #call)

void check(cudaError_t error, const char* call) {
  if (error == cudaSuccess) return;
  std::printf("%s: %s (%s)\n", call, cudaGetErrorName(error), cudaGetErrorString(error));
  std::exit(1);
}

void expect(bool condition, const char* what) {
  if (condition) return;
  std::printf("wrong: %s\n", what);
  std::exit(3);
}
#define EXPECT(condition) expect((condition), #condition)

constexpr size_t kMiB = 1 << 20;

__device__ int counters[4] = {1, 2, 3, 4};
__constant__ int factor;

__global__ void fill(int* data) { data[threadIdx.x] = counters[threadIdx.x % 4] * factor; }
__global__ void follow(int** table) { table[0][threadIdx.x] = 1; }
__global__ void wide(float4* data) { data[threadIdx.x] = {}; }
__global__ void staged(int* data) {
  extern __shared__ int stage[];
  stage[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = stage[0];
}
__global__ void deep(int* data) {
  int local[8192];
  for (int i = 0; i < 8192; ++i) local[i] = data[i];
  data[0] = local[data[1]];
}
__global__ void many_registers(float* data) {
  float held[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) held[i] = data[i * 1024 + threadIdx.x];
  for (int k = 0; k < int(data[0]); ++k) {
#pragma unroll
    for (int i = 0; i < 100; ++i) held[i] = held[i] * held[(i + 1) % 100] + held[(i + 7) % 100];
  }
#pragma unroll
  for (int i = 0; i < 100; ++i) data[i * 1024 + threadIdx.x] = held[i];
}

template <class T = int>
T* allocate(size_t bytes = 4096) {
  T* memory = nullptr;
  CHECK(cudaMalloc(&memory, bytes));
  return memory;
}

int read_int(const int* device) {
  int value = -1;
  CHECK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));  // read_int
  return value;
}

void launch_staged(int* data, size_t shared) {
  cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, shared);
  cudaGetLastError();
  staged<<<4, 128, shared>>>(data);  // launch_staged
  CHECK(cudaGetLastError());
}

template <class Function>
Function driver(const char* name) {
  void* function = nullptr;
  cudaDriverEntryPointQueryResult found;
#if CUDART_VERSION >= 12050
  CHECK(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, &found));
#else
  CHECK(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, &found));
#endif
  EXPECT(found == cudaDriverEntryPointSuccess);
  return reinterpret_cast<Function>(function);
}
#define DRIVER(name) driver<decltype(&name)>(#name)

size_t free_memory() {
  size_t free = 0, total = 0;
  CHECK(cudaMemGetInfo(&free, &total));
  return free;
}

void properties(size_t) {
  // The bytes after the struct must stay as they are.
  struct {
    cudaDeviceProp card;
    int after = 77;
  } out;
  std::memset(&out.card, 0x55, sizeof out.card);
  CHECK(cudaGetDeviceProperties(&out.card, 0));
  const cudaDeviceProp& card = out.card;
  EXPECT(out.after == 77 && reinterpret_cast<const int*>(&card + 1)[-1] == 0);
  const std::pair<size_t, cudaDeviceAttr> pairs[] = {
      {card.maxGridSize[2], cudaDevAttrMaxGridDimZ},
      {card.totalConstMem, cudaDevAttrTotalConstantMemory},
      {card.maxTexture3D[2], cudaDevAttrMaxTexture3DDepth},
      {card.maxSurfaceCubemapLayered[1], cudaDevAttrMaxSurfaceCubemapLayeredLayers},
      {card.memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth},
      {card.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor},
      {card.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor},
      {card.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock},
      {card.clusterLaunch, cudaDevAttrClusterLaunch}};
  for (const auto& [field, attribute] : pairs) {
    int value = -1;
    CHECK(cudaDeviceGetAttribute(&value, attribute, 0));
    EXPECT(field == size_t(value));
  }
  cudaFuncAttributes kernel;
  CHECK(cudaFuncGetAttributes(&kernel, many_registers));
  int grid = 0, block = 0;
  CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, many_registers));
  EXPECT(kernel.numRegs > 64 && block <= kernel.maxThreadsPerBlock &&
         grid >= card.multiProcessorCount);
  many_registers<<<grid, block>>>(allocate<float>());
  CHECK(cudaGetLastError());
  std::printf("%s|%d.%d|%d|%zu|%d|%d\n", card.name, card.major, card.minor,
              card.multiProcessorCount, card.sharedMemPerBlockOptin, kernel.ptxVersion,
              kernel.binaryVersion);
}

// What no kernel can reach comes back as it was written, however it travelled.
void untouched_data(size_t) {
  std::vector<int> numbers(1000), back(1000);
  for (int i = 0; i < 1000; ++i) numbers[i] = i;
  int* first = allocate();
  int* second = allocate();
  CHECK(cudaMemcpy(first, numbers.data(), 4000, cudaMemcpyHostToDevice));
  CHECK(cudaMemset(first + 10, 0xff, 8));
  EXPECT(read_int(first + 9) == 9 && read_int(first + 11) == -1 && read_int(first + 12) == 12);
  CHECK(cudaMemcpyFromSymbol(back.data(), counters, 8, 8));
  EXPECT(back[0] == 3 && back[1] == 4);
  CHECK(cudaMemcpyToSymbol(factor, &numbers[7], 4));

  int* other = allocate();
  fill<<<1, 32>>>(other);
  CHECK(cudaMemcpy2D(second, 40, first + 1, 400, 8, 10, cudaMemcpyDeviceToDevice));
  EXPECT(read_int(second + 31) == 302);
  CHECK(cudaMemcpyFromSymbol(back.data(), factor, 4));
  EXPECT(back[0] == 7);
  CHECK(cudaMemset(other, 1, 4));
  EXPECT(read_int(other) == 0x01010101);
  EXPECT(cudaMemcpy(first, numbers.data(), 4097, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
}

void graphs(size_t shared) {
  int* data = allocate();
  cudaStream_t main_stream, side;
  cudaEvent_t fork, join;
  CHECK(cudaStreamCreate(&main_stream));
  CHECK(cudaStreamCreate(&side));
  CHECK(cudaEventCreate(&fork));
  CHECK(cudaEventCreate(&join));
  static int host_calls = 0;
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(main_stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemsetAsync(data, 1, 4, main_stream));
  CHECK(cudaEventRecord(fork, main_stream));
  CHECK(cudaStreamWaitEvent(side, fork));
  CHECK(cudaLaunchHostFunc(
      side, [](void*) { ++host_calls; }, nullptr));
  CHECK(cudaEventRecord(join, side));
  int* scratch = nullptr;
  CHECK(cudaMallocAsync(&scratch, 64 * kMiB, main_stream));
  fill<<<1, 32, 0, main_stream>>>(scratch);
  CHECK(cudaFreeAsync(scratch, main_stream));
  CHECK(cudaStreamWaitEvent(main_stream, join));
  CHECK(cudaStreamEndCapture(main_stream, &graph));
  size_t nodes = 0;
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT(nodes == 5 && host_calls == 0 && read_int(data) == 0);

  int* output = allocate();
  void* arguments[] = {&output};
  const cudaKernelNodeParams kernel{(void*)staged, {2}, {64}, unsigned(shared), arguments};
  cudaGraphNode_t node;
  CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  CHECK(cudaGraphDestroy(graph));
  for (int i = 0; i < 2; ++i) CHECK(cudaGraphLaunch(executable, main_stream));
  CHECK(cudaStreamSynchronize(main_stream));
  EXPECT(host_calls == 2 && read_int(data) == 0x01010101);

  CHECK(cudaStreamBeginCapture(main_stream, cudaStreamCaptureModeGlobal));
  EXPECT(cudaStreamSynchronize(main_stream) == cudaErrorStreamCaptureUnsupported);
  EXPECT(cudaStreamEndCapture(main_stream, &graph) == cudaErrorStreamCaptureInvalidated);
}

void virtual_memory(size_t mebibytes) {
  const size_t before = free_memory();
  const size_t size = mebibytes * kMiB;
  const CUmemAllocationProp on_device{
      CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE}};
  CUdeviceptr start = 0;
  CUmemGenericAllocationHandle physical = 0;
  CHECK(cudaError_t(DRIVER(cuMemAddressReserve)(&start, 100 * size, 0, 0, 0)));
  EXPECT(free_memory() == before);
  CHECK(cudaError_t(DRIVER(cuMemCreate)(&physical, size, &on_device, 0)));
  CHECK(cudaError_t(DRIVER(cuMemMap)(start, size, 0, physical, 0)));
  CHECK(cudaError_t(DRIVER(cuMemRelease)(physical)));
  EXPECT(free_memory() <= before - size);
  CHECK(cudaError_t(DRIVER(cuMemUnmap)(start, size)));
  EXPECT(free_memory() == before);
}

void timed_growth(size_t) {
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  float milliseconds = 0;
  for (unsigned rows = 1; milliseconds < 500; rows *= 2) {
    CHECK(cudaEventRecord(start));
    fill<<<dim3(1, rows), 32>>>(allocate());
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(stop));
    CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  }
}

int* written_by_kernel() {
  int* data = allocate();
  fill<<<1, 32>>>(data);
  return data;
}

void read_through_table(size_t) {
  int* data = allocate();
  CHECK(cudaMemset(data, 0, 4));
  int** table = allocate<int*>();
  CHECK(cudaMemcpy(table, &data, sizeof data, cudaMemcpyHostToDevice));
  follow<<<1, 32>>>(table);
  read_int(data);
}

void read_managed(size_t) {
  int* data = nullptr;
  CHECK(cudaMallocManaged(&data, 4096));
  data[0] = 0;
  fill<<<1, 32>>>(data);
  CHECK(cudaDeviceSynchronize());
  fill<<<data[0], 32>>>(data);
  CHECK(cudaGetLastError());
}

void unchecked_allocation(size_t mebibytes) {
  int* data = nullptr;
  cudaMalloc(&data, mebibytes * kMiB);
  fill<<<1, 32>>>(data);
  std::printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}

void shrinking_allocation(size_t mebibytes) {
  int* data = nullptr;
  while (cudaMalloc(&data, mebibytes * kMiB) != cudaSuccess) mebibytes /= 16;
  fill<<<1, 32>>>(data);
  CHECK(cudaDeviceSynchronize());
}

void large_model(size_t mebibytes) {
  const std::vector<char> layer(64 * kMiB, 1);
  char* last = nullptr;
  for (size_t loaded = 0; loaded < mebibytes; loaded += 64) {
    CHECK(cudaMemcpy(last = allocate<char>(layer.size()), layer.data(), layer.size(),
                     cudaMemcpyHostToDevice));
  }
  EXPECT(std::system(("grep VmHWM /proc/" + std::to_string(getpid()) + "/status").c_str()) == 0);
  read_int(reinterpret_cast<int*>(last));
}

void forked(size_t) {
  allocate();
  if (fork() == 0) _exit(cudaDeviceSynchronize());
  int status = 0;
  wait(&status);
  EXPECT(WEXITSTATUS(status) == cudaErrorInitializationError);
}

// For the benchmarks: the host's time for each launch, after the first has loaded the kernel.
void launch_cost(size_t times) {
  int* data = written_by_kernel();
  const auto start = std::chrono::steady_clock::now();
  for (size_t i = 0; i < times; ++i) fill<<<1, 32>>>(data);
  CHECK(cudaDeviceSynchronize());
  std::printf("%zu ns\n", (std::chrono::steady_clock::now() - start).count() / times);
}

void textures(size_t) {
  const cudaChannelFormatDesc channels = cudaCreateChannelDesc<int>();
  cudaArray_t array;
  CHECK(cudaMallocArray(&array, &channels, 4, 2));
  const int numbers[8] = {0, 1, 2, 3, 4, 5, 6, 7};
  CHECK(cudaMemcpy2DToArray(array, 0, 0, numbers, 16, 16, 2, cudaMemcpyHostToDevice));
  const cudaResourceDesc resource{cudaResourceTypeArray, {{array}}};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  int corner = 0;
  CHECK(cudaMemcpy2DFromArray(&corner, 4, array, 12, 1, 4, 1, cudaMemcpyDeviceToHost));
  EXPECT(texture != 0 && corner == 7);
  CHECK(cudaFreeArray(array));
}

int main(int count, char** words) {
  const std::map<std::string, void (*)(size_t)> cases{
      {"healthy",
       [](size_t times) {
         for (size_t i = 0; i < times; ++i) written_by_kernel();
       }},
      {"properties", properties},
      {"shared", [](size_t bytes) { launch_staged(allocate(), bytes); }},
      {"opt-in",
       [](size_t bytes) {
         CHECK(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
       }},
      {"ignored-launch", [](size_t threads) { fill<<<1, threads>>>(allocate()); }},
      {"block",
       [](size_t threads) {
         many_registers<<<1, threads>>>(allocate<float>());
         CHECK(cudaGetLastError());
       }},
      {"misaligned",
       [](size_t offset) {
         wide<<<1, 32>>>(reinterpret_cast<float4*>(allocate<char>() + offset));
       }},
      {"allocate", [](size_t mebibytes) { allocate(mebibytes * kMiB); }},
      {"all-that-is-free",
       [](size_t) {
         fill<<<1, 32>>>(allocate(free_memory() - 4 * kMiB));
         CHECK(cudaGetLastError());
       }},
      {"pool",
       [](size_t mebibytes) {
         void* memory;
         CHECK(cudaMallocAsync(&memory, mebibytes * kMiB, 0));
       }},
      {"stack",
       [](size_t mebibytes) {
         deep<<<1, 1>>>(allocate(mebibytes * kMiB));
         CHECK(cudaGetLastError());
       }},
      {"virtual", virtual_memory},
      {"unchecked-allocation", unchecked_allocation},
      {"shrinking-allocation", shrinking_allocation},
      {"large-model", large_model},
      {"untouched-data", untouched_data},
      {"read", [](size_t) { read_int(written_by_kernel()); }},
      {"read-through-table", read_through_table},
      {"read-variable",
       [](size_t) {
         int first;
         written_by_kernel();
         CHECK(cudaMemcpyFromSymbol(&first, counters, 4));
       }},
      {"read-managed", read_managed},
      {"grid-from-data",
       [](size_t) {
         fill<<<read_int(written_by_kernel()), 32>>>(allocate());
         CHECK(cudaGetLastError());
       }},
      {"verify", [](size_t) { EXPECT(read_int(written_by_kernel()) == 42); }},
      {"converge",
       [](size_t) {
         int* flag = allocate();
         do fill<<<1, 1>>>(flag);
         while (read_int(flag) == 0);
       }},
      {"ignore-forever",
       [](size_t) {
         for (int* data = allocate();;) fill<<<1, 2048>>>(data);
       }},
      {"refused-then-read",
       [](size_t) {
         fill<<<1, 2048>>>(allocate());
         read_int(written_by_kernel());
       }},
      {"timed-growth", timed_growth},
      {"not-modelled",
       [](size_t) {
         cudaIpcMemHandle_t handle;
         std::puts(cudaGetErrorName(cudaIpcGetMemHandle(&handle, allocate())));
       }},
      {"graphs", graphs},
      {"launch-cost", launch_cost},
      {"textures", textures},
      {"fork", forked},
  };
  cases.at(words[1])(count > 2 ? std::strtoull(words[2], nullptr, 0) : 1);
}
