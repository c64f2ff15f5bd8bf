// Times every kernel of the given cubins at each size and block, and prints the table that
// tests/fixtures/model holds. The kernels follow tests/fixtures/model/common.cuh.
//
//   nvcc -O2 -arch=native tests/gpu/time_blocks.cu -lcuda -o time_blocks && ./time_blocks *.cubin
#include "launch_timer.cuh"

namespace {

constexpr long kSizes[] = {8192, 24000, 65536, 262144, 1048576, 5000000, 33554432};
constexpr long kFloats = 4 * 33554432L + (1 << 20);

struct Bench : LaunchTimer {
  float* a = random_floats(kFloats);
  float* o = random_floats(kFloats);

  float time(CUfunction kernel, long n, int block, int launches, int repeats) {
    void* arguments[] = {&a, &o, &n};
    const auto launch = [&] {
      return cuLaunchKernel(kernel, (n + block - 1) / block, 1, 1, block, 1, 1, 0, stream,
                            arguments, nullptr);
    };
    return microseconds(launch, launches, repeats);
  }

  // One row for each size: the times of blocks 32, 64, ... as far as the kernel allows.
  void print(CUfunction kernel) {
    const char* name;
    int registers, shared, largest, grid, occupancy_block;
    MUST(cuFuncGetName(&name, kernel));
    MUST(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel));
    MUST(cuFuncGetAttribute(&shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel));
    MUST(cuFuncGetAttribute(&largest, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel));
    MUST(cuOccupancyMaxPotentialBlockSize(&grid, &occupancy_block, kernel, nullptr, 0, 0));
    MUST(cudaMemsetAsync(o, 0, kFloats * sizeof(float), stream));
    for (long n : kSizes) {
      const float once = time(kernel, n, 256, 2, 1);
      const int launches = std::clamp(int(600 / once), 1, 100);
      std::printf("%s\t%d\t%d\t%ld\t%d\t", name, registers, shared, n, occupancy_block);
      for (int block = 32; block <= largest; block += 32)
        std::printf(block == 32 ? "%.4g" : " %.4g",
                    time(kernel, n, block, launches, once > 2000 ? 1 : 3));
      std::printf("\n");
      std::fflush(stdout);
    }
  }
};

}  // namespace

int main(int count, char** paths) {
  Bench bench;
  std::printf("kernel\tregisters\tstatic_shared\telements\toccupancy_api_block\tmicroseconds\n");
  for (int i = 1; i < count; ++i) {
    for (CUfunction kernel : kernels_in(paths[i])) bench.print(kernel);
  }
}
