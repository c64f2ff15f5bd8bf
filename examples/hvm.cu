// A program of HVM's shape, which takes its two sizes from gpuprobe instead of fixing them.
//
// Build it with this folder's CMakeLists.txt, and then:
//
//   gpuprobe params add examples/hvm.toml
//   ./hvm          looks L and G up
//   ./hvm L G      uses these, as a program with hard-coded sizes would
//
// ./hvm_shipped has the spec built in, from `gpuprobe export hvm_params.json --only hvm.evaluator`.

#include <cstdio>
#include <cstdlib>
#include <gpuprobe/lookup.hpp>

struct Entry {
  unsigned left, right, variable;
};

constexpr int kBlocks = 128;
constexpr int kThreads = 128;
constexpr std::size_t kFixedBytes = 201523248;

// Touches both ends of both nets, with 1,040 bytes of static shared memory and a large stack.
extern "C" __global__ void evaluator(Entry* global_net, long long l, long long g, unsigned* sum) {
  extern __shared__ Entry local_net[];
  __shared__ unsigned redexes[260];
  unsigned pending[1162];
  for (int i = 0; i < 1162; ++i) pending[i] = i + l;
  for (long long i = threadIdx.x; i < l; i += kThreads) local_net[i] = {1, 0, 0};
  redexes[threadIdx.x + 132] = pending[(threadIdx.x * g + 7) % 1162] > 0;
  __syncthreads();
  const long long thread = blockIdx.x * kThreads + threadIdx.x;
  global_net[thread] = global_net[g - 1 - thread] = local_net[l - 1 - threadIdx.x];
  atomicAdd(sum, global_net[g - 1 - thread].left * redexes[259 - threadIdx.x]);
}

// Its stack is the program's largest, so the driver reserves 16 KiB for every thread of the GPU.
extern "C" __global__ void print_result(const unsigned* sum, long long l, long long g) {
  unsigned pending[4096];
  for (int i = 0; i < 4096; ++i) pending[i] = *sum * (i + 1);
  printf("L=%lld G=%lld ran %u threads\n", l, g, pending[*sum % kThreads]);
}

void require(cudaError_t error, const char* step) {
  if (error == cudaSuccess) return;
  std::printf("%s: %s\n", step, cudaGetErrorName(error));
  std::exit(1);
}

template <class T>
T require(gpuprobe::Result<T> result) {
  if (result) return *result;
  std::fprintf(stderr, "%s\n", result.error().message.c_str());
  std::exit(2);
}

int main(int count, char** arguments) {
  long long l = 0;
  long long g = 0;
  if (count == 3) {
    l = std::atoll(arguments[1]);
    g = std::atoll(arguments[2]);
    require(cudaFuncSetAttribute(evaluator, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 l * sizeof(Entry)),
            "opt-in");
  } else {
    const gpuprobe::SafeValues values = require(gpuprobe::lookup("hvm.evaluator"));
    require(values.apply(evaluator));
    l = values.at("L");
    g = values.at("G");
  }

  Entry* global_net = nullptr;
  require(cudaMalloc(&global_net, g * sizeof(Entry) + kFixedBytes), "cudaMalloc");
  auto* sum = reinterpret_cast<unsigned*>(global_net + g);
  require(cudaMemset(sum, 0, sizeof *sum), "cudaMemset");
  evaluator<<<kBlocks, kThreads, l * sizeof(Entry)>>>(global_net, l, g, sum);
  require(cudaGetLastError(), "launch");
  unsigned threads = 0;
  require(cudaMemcpy(&threads, sum, sizeof threads, cudaMemcpyDeviceToHost), "kernel");
  print_result<<<1, 1>>>(sum, l, g);
  require(cudaGetLastError(), "print_result");
  require(cudaDeviceSynchronize(), "print_result");
  return threads == kBlocks * kThreads ? 0 : 1;
}
