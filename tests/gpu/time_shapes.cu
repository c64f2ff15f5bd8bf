// Times the kernels that follow tests/fixtures/model/shapes.cuh, and prints the table beside it.
//
//   nvcc -O2 -arch=native tests/gpu/time_shapes.cu -lcuda -o time_shapes && ./time_shapes *.cubin
//
// A kernel of two or three dimensions gets every block of 32 to 1,024 threads whose sides are
// powers of two: by threads, then z, then y. One that loops over its elements gets each such block
// of one dimension, with grids of 1/4, 1/2, 1 ... 32 times the blocks that the GPU holds at once.
// A launch that cannot be made has the time 0.
#include <string_view>

#include "launch_timer.cuh"

namespace {

constexpr long kFloats = 8 * 4096L * 4096 + (1 << 20);
const std::vector<dim3> kPlanes{{512, 512}, {1024, 1024}, {2000, 1500}, {4096, 4096}};
const std::vector<dim3> kVolumes{{64, 64, 64}, {200, 160, 120}, {256, 256, 256}};
const std::vector<dim3> kLines{262144, 3000000, 16777216};

unsigned cover(unsigned elements, unsigned threads) { return (elements + threads - 1) / threads; }

struct Bench : LaunchTimer {
  float* a = random_floats(kFloats);
  float* b = random_floats(kFloats);
  float* o = random_floats(kFloats);
  int k = 32;
  // Of the present row.
  float fastest;

  void print_time(CUfunction kernel, dim3 size, dim3 grid, dim3 block, bool cooperative) {
    void* arguments[] = {&a, &b, &o, &size.x, &size.y, &size.z, &k};
    const auto launch = [&] {
      return cooperative ? cuLaunchCooperativeKernel(kernel, grid.x, 1, 1, block.x, 1, 1, 0, stream,
                                                     arguments)
                         : cuLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                          0, stream, arguments, nullptr);
    };
    // A launch that is far slower than the best needs no exact time.
    float time = microseconds(launch, 1, 1);
    if (time < 2 * fastest + 20) time = microseconds(launch, std::clamp(int(400 / time), 1, 40), 3);
    fastest = std::min(fastest, time);
    std::printf(" %.4g", time);
  }

  void print_shapes(CUfunction kernel, dim3 size, unsigned largest) {
    for (unsigned threads = 32; threads <= 1024; threads *= 2) {
      for (unsigned z = 1; z <= (size.z > 1 ? std::min(threads, 64u) : 1); z *= 2) {
        for (unsigned y = 1; y * z <= threads; y *= 2) {
          const dim3 block(threads / y / z, y, z);
          const dim3 grid(cover(size.x, block.x), cover(size.y, y), cover(size.z, z));
          if (threads > largest)
            std::printf(" 0");
          else
            print_time(kernel, size, grid, block, false);
        }
      }
    }
  }

  void print_grids(CUfunction kernel, dim3 size, bool cooperative) {
    int multiprocessors;
    MUST(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    for (unsigned threads = 32; threads <= 1024; threads *= 2) {
      int resident;
      MUST(cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0));
      for (unsigned quarters = 1; quarters <= 128; quarters *= 2) {
        const unsigned grid =
            std::min(quarters * resident * multiprocessors / 4, cover(size.x, threads));
        if (grid == 0 || (cooperative && quarters > 4))
          std::printf(" 0");
        else
          print_time(kernel, size, grid, threads, cooperative);
      }
    }
  }

  void print(CUfunction kernel) {
    const char* name;
    int largest;
    MUST(cuFuncGetName(&name, kernel));
    MUST(cuFuncGetAttribute(&largest, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel));
    const auto is = [&](std::string_view kind) { return std::string_view(name).find(kind) == 0; };
    for (const dim3 size : is("plane_") ? kPlanes : is("volume_") ? kVolumes : kLines) {
      fastest = 1e30f;
      std::printf("%s\t%u %u %u\t", name, size.x, size.y, size.z);
      if (size.y > 1)
        print_shapes(kernel, size, largest);
      else
        print_grids(kernel, size, is("cooperative_"));
      std::printf("\n");
      std::fflush(stdout);
    }
  }
};

}  // namespace

int main(int count, char** paths) {
  Bench bench;
  std::printf("kernel\telements\tmicroseconds\n");
  for (int i = 1; i < count; ++i) {
    for (CUfunction kernel : kernels_in(paths[i])) bench.print(kernel);
  }
}
