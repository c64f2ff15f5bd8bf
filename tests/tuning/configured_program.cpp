// A program for `gpuprobe tune` to run, on the stand-in driver and CUPTI:
//   configured_program CUBIN [lookup]
// It launches three kernels as `configure` says, or one as `lookup` says, and prints their blocks.
// The environment says what goes wrong with plane_add's block of CRASH_AT, WRONG_AT or HANG_AT
// threads.
#include <dlfcn.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <gpuprobe/gpuprobe.hpp>

#include "tests/guard/stand_in/cupti.hpp"

namespace {

CUcontext context;
CUmodule module;
const char* cubin;

CUfunction function_named(const char* name) {
  CUfunction function = nullptr;
  if (cuModuleGetFunction(&function, module, name) != CUDA_SUCCESS) std::exit(2);
  return function;
}

// The further the block is from `best`, the longer it takes.
void launch(const char* name, dim3 grid, dim3 block, dim3 best) {
  const auto doublings = [](double a, double b) { return std::abs(std::log2(a / b)); };
  stand_in_next_duration(1e5 *
                         (1 + 0.1 * (doublings(block.x, best.x) + doublings(block.y, best.y))));
  const cuLaunchKernel_params parameters{
      function_named(name), grid.x, grid.y, grid.z, block.x, block.y, block.z};
  int result = 0;
  CUpti_CallbackData call{
      CUPTI_API_ENTER, "cuLaunchKernel", &parameters, &result, name, context, 1};
  stand_in_notify(call);
  call.callbackSite = CUPTI_API_EXIT;
  stand_in_notify(call);
}

gpuprobe::LaunchConfig configure_and_launch(const char* name, const gpuprobe::Workload& work,
                                            dim3 best) {
  const gpuprobe::KernelRef kernel(function_named(name), cubin);
  const auto first = gpuprobe::configure(kernel, work);
  if (!first || !gpuprobe::refresh()) std::exit(3);
  const auto again = gpuprobe::configure(kernel, work);
  if (again->block.x != first->block.x || again->block.y != first->block.y) std::exit(4);
  launch(name, first->grid, first->block, best);
  std::printf("%s %u x %u %s\n", name, first->block.x, first->block.y, name_of(first->basis));
  return *first;
}

bool is_set_to(const char* variable, unsigned threads) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::strtoul(value, nullptr, 10) == threads;
}

void go_wrong_at(unsigned threads) {
  if (is_set_to("CRASH_AT", threads)) std::abort();
  while (is_set_to("HANG_AT", threads)) pause();
  std::puts(is_set_to("WRONG_AT", threads) ? "wrong" : "right");
}

}  // namespace

int main(int count, char** arguments) {
  if (const char* injected = std::getenv("CUDA_INJECTION64_PATH"))
    reinterpret_cast<int (*)()>(dlsym(dlopen(injected, RTLD_NOW), "InitializeInjection"))();
  cubin = arguments[1];
  if (cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
      cuModuleLoad(&module, cubin))
    return 2;
  if (count > 2) {
    const auto values = gpuprobe::lookup_in_context("job");
    if (!values) return 3;
    const auto threads = static_cast<unsigned>(values->at("B"));
    launch("plane_add", 100, threads, 512);
    std::printf("B=%u %s\n", threads, name_of(values->basis));
    go_wrong_at(threads);
    return 0;
  }
  const auto line = configure_and_launch("plane_add", {.elements = 1 << 20}, 64);
  configure_and_launch("plane_fill", {.elements = {1024, 1024}}, {64, 4});
  configure_and_launch("plane_fill", {.elements = 5000, .max_block = 256}, 1024);
  go_wrong_at(line.block.x);
}
