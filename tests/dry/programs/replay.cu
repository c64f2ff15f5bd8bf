// Makes the launches of tests/fixtures/h100/launches.tsv through the runtime or the driver, and
// prints the three results that the recording has for each.
//
//   replay runtime <launches.tsv
//   replay driver CUBIN <launches.tsv
#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <iostream>
#include <map>
#include <string>

#include "../../fixtures/h100/kernels.cu"

#define STRING(name) #name
#define DRIVER(name) reinterpret_cast<decltype(&name)>(dlsym(driver, STRING(name)))
#define NAMED(kernel) \
  { #kernel, reinterpret_cast < void*>(kernel) }

struct Row {
  std::string kernel, grid, block, opt_in, cluster;
  unsigned shared;
  int non_portable, cooperative;
};

// The codes of the attribute, the launch and the occupancy, and then the blocks.
struct Results {
  int attribute = -1, launch = 0, occupancy = 0, blocks = 0;
};

dim3 sides(const std::string& text) {
  dim3 result;
  std::sscanf(text.c_str(), "%u,%u,%u", &result.x, &result.y, &result.z);
  return result;
}

template <class Attribute>
unsigned fill_attributes(const Row& row, Attribute* attributes) {
  auto* out = reinterpret_cast<CUlaunchAttribute*>(attributes);
  const dim3 cluster = sides(row.cluster);
  unsigned count = 0;
  if (row.cooperative != 0)
    out[count++] = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {}, {.cooperative = 1}};
  if (row.cluster != "-")
    out[count++] = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                    {},
                    {.clusterDim = {cluster.x, cluster.y, cluster.z}}};
  return count;
}

float* no_data = nullptr;
void* arguments[] = {&no_data};

Results through_runtime(const Row& row) {
  static const std::map<std::string, void*> kernels{
      NAMED(plain),        NAMED(regs_a),          NAMED(regs_b),      NAMED(regs_c),
      NAMED(regs_d),       NAMED(regs_e),          NAMED(shared_100),  NAMED(shared_16k),
      NAMED(shared_48k),   NAMED(regs_and_shared), NAMED(bounds_128),  NAMED(bounds_200),
      NAMED(bounds_384_2), NAMED(cluster_2),       NAMED(cluster_2x2), NAMED(cluster_max_4)};
  const void* kernel = kernels.at(row.kernel);
  Results results;
  if (row.opt_in != "-")
    results.attribute = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             std::stoi(row.opt_in));
  if (row.non_portable != 0)
    cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  cudaLaunchAttribute attributes[2];
  const dim3 block = sides(row.block);
  const cudaLaunchConfig_t config{sides(row.grid), block,      row.shared,
                                  nullptr,         attributes, fill_attributes(row, attributes)};
  results.launch = cudaLaunchKernelExC(&config, kernel, arguments);
  results.occupancy = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &results.blocks, kernel, block.x * block.y * block.z, row.shared);
  // The recording loaded each kernel afresh.
  cudaDeviceReset();
  return results;
}

Results through_driver(const Row& row, const char* cubin) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  CUcontext context;
  CUmodule module;
  CUfunction kernel;
  DRIVER(cuInit)(0);
  DRIVER(cuDevicePrimaryCtxRetain)(&context, 0);
  DRIVER(cuCtxSetCurrent)(context);
  DRIVER(cuModuleLoad)(&module, cubin);
  DRIVER(cuModuleGetFunction)(&kernel, module, row.kernel.c_str());
  Results results;
  if (row.opt_in != "-")
    results.attribute = DRIVER(cuFuncSetAttribute)(
        kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, std::stoi(row.opt_in));
  if (row.non_portable != 0)
    DRIVER(cuFuncSetAttribute)(kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  CUlaunchAttribute attributes[2];
  const dim3 grid = sides(row.grid), block = sides(row.block);
  const CUlaunchConfig config{
      grid.x,  grid.y,     grid.z,  block.x,    block.y,
      block.z, row.shared, nullptr, attributes, fill_attributes(row, attributes)};
  results.launch = DRIVER(cuLaunchKernelEx)(&config, kernel, arguments, nullptr);
  results.occupancy = DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(
      &results.blocks, kernel, block.x * block.y * block.z, row.shared);
  DRIVER(cuModuleUnload)(module);
  return results;
}

int main(int count, char** words) {
  std::string rest;
  std::getline(std::cin, rest);
  for (Row row; std::cin >> row.kernel >> row.grid >> row.block >> row.shared >> row.opt_in >>
                    row.cluster >> row.non_portable >> row.cooperative &&
                std::getline(std::cin, rest);) {
    const Results results = count > 2 ? through_driver(row, words[2]) : through_runtime(row);
    // The driver and the runtime number these errors alike.
    std::printf("%s\t%s\t%s\n",
                results.attribute < 0 ? "-" : cudaGetErrorName(cudaError_t(results.attribute)),
                cudaGetErrorName(cudaError_t(results.launch)),
                results.occupancy == 0 ? std::to_string(results.blocks).c_str() : "-");
  }
}
