// Tunes a tiled kernel while a client has it bound. The client must get the result at its next
// refresh(), and not before. Build it against libgpuprobe, then run it with a fresh GPUPROBE_HOME:
//
//   tune_refresh "gpuprobe tune examples/tune/blur.toml"
#include <cstdio>
#include <cstdlib>
#include <gpuprobe/gpuprobe.hpp>

#include "../../examples/tune/blur.cu"

namespace {

constexpr int kSide = 4096;

void expect(bool holds, const char* what) {
  std::printf("%s: %s\n", holds ? "ok" : "FAILED", what);
  if (!holds) std::exit(1);
}

gpuprobe::LaunchConfig ask(const gpuprobe::BoundKernel& kernel) {
  const auto launch = kernel.configure({.elements = {kSide, kSide}});
  if (!launch) expect(false, launch.error().message.c_str());
  std::printf("%u x %u, %zu bytes, %s\n", launch->block.x, launch->block.y, launch->shared,
              name_of(launch->basis));
  return *launch;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  float* images = nullptr;
  expect(cudaMalloc(&images, 2 * sizeof(float) * kSide * kSide) == cudaSuccess, "the GPU starts");
  const auto kernel = gpuprobe::bind(blur);
  expect(static_cast<bool>(kernel), "the kernel binds");
  const gpuprobe::LaunchConfig first = ask(*kernel);
  expect(first.basis == gpuprobe::Basis::kModel, "the model answers at first");

  std::fflush(stdout);
  expect(std::system(arguments[1]) == 0, "tuning succeeds");
  const gpuprobe::LaunchConfig before = ask(*kernel);
  expect(before.basis == first.basis && before.block.x == first.block.x &&
             before.block.y == first.block.y,
         "nothing changes before refresh()");

  expect(static_cast<bool>(kernel->refresh()), "refresh() succeeds");
  const gpuprobe::LaunchConfig tuned = ask(*kernel);
  expect(tuned.basis == gpuprobe::Basis::kMeasured, "the measured launch is served after it");
  blur<<<tuned.grid, tuned.block, tuned.shared>>>(images, images + kSide * kSide, kSide);
  expect(cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess, "it runs");
}
