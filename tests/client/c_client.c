/* Prints what the C ABI says of one kernel. usage: c_client CUBIN KERNEL */
#include <cuda.h>
#include <gpuprobe/gpuprobe.h>
#include <stdio.h>

int main(int argc, char** argv) {
  CUcontext context;
  CUmodule module;
  CUfunction handle;
  if (argc != 3 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
      cuModuleLoad(&module, argv[1]) || cuModuleGetFunction(&handle, module, argv[2])) {
    return 2;
  }
  const gpuprobe_function function = {.handle = handle, .path = argv[1]};
  const gpuprobe_problem problem = {.elements = {1000, 1, 1}};
  const gpuprobe_problem empty = {.elements = {0, 1, 1}};
  const gpuprobe_launch launch = {.grid = {1, 1, 1}, .block = {1024, 1, 1}};
  gpuprobe_kernel* kernel;
  gpuprobe_config config;
  gpuprobe_verdict verdict;
  if (gpuprobe_bind(&function, &kernel) || gpuprobe_configure(kernel, &problem, &config) ||
      gpuprobe_check(kernel, &launch, &verdict) || !gpuprobe_configure(kernel, &empty, &config)) {
    return 1;
  }
  printf("%u x %u %s; %s; %s\n", config.grid[0], config.block[0], config.basis, verdict.cuda_error,
         gpuprobe_last_error());
  gpuprobe_release(kernel);
  return 0;
}
