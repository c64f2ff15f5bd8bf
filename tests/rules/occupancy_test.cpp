#include "core/rules/occupancy.hpp"

#include <cuda_occupancy.h>
#include <gtest/gtest.h>

#include <random>

#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

cudaOccDeviceProp header_device(const Architecture& limits) {
  cudaOccDeviceProp device;
  device.computeMajor = limits.capability.major;
  device.computeMinor = limits.capability.minor;
  device.maxThreadsPerBlock = kMaxThreadsPerBlock;
  device.maxThreadsPerMultiprocessor = limits.max_threads_per_sm;
  device.regsPerBlock = limits.registers_per_block;
  device.regsPerMultiprocessor = limits.registers_per_sm;
  device.warpSize = kWarpSize;
  device.sharedMemPerBlock = 49152;
  device.sharedMemPerMultiprocessor = limits.shared_per_sm;
  device.sharedMemPerBlockOptin = limits.shared_per_block_optin;
  device.reservedSharedMemPerBlock = limits.reserved_shared_per_block;
  device.numSms = 1;
  return device;
}

TEST(Occupancy, EqualsNvidiasHeaderOnEveryArchitectureThatItKnows) {
  std::mt19937 random(1);
  const auto up_to = [&](Count most) { return static_cast<Count>(random() % (most + 1)); };
  int compared = 0;
  for (const Architecture& limits : architectures()) {
    const cudaOccDeviceProp device = header_device(limits);
    const Multiprocessor sm{limits};
    for (int i = 0; i < 5000; ++i) {
      cudaOccFuncAttributes function;
      function.maxThreadsPerBlock = kMaxThreadsPerBlock;
      function.numRegs = up_to(limits.max_registers_per_thread);
      function.sharedSizeBytes = i % 2 == 0 ? 0 : up_to(20000);
      function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
      function.maxDynamicSharedSizeBytes = limits.shared_per_block_optin - function.sharedSizeBytes;
      function.numBlockBarriers = i % 4 == 0 ? up_to(16) : 1;
      cudaOccDeviceState state;
      const auto carveout = i % 5 == 0 ? std::optional(1 + up_to(99)) : std::nullopt;
      state.carveoutConfig = carveout.value_or(SHAREDMEM_CARVEOUT_DEFAULT);
      const Threads block = 1 + up_to(i % 3 == 0 ? 127 : 1030);
      const Bytes dynamic = up_to(i % 7 == 0 ? limits.shared_per_block_optin : 4000) * (i % 3);
      cudaOccResult theirs;
      const cudaOccError status = cudaOccMaxActiveBlocksPerMultiprocessor(
          &theirs, &device, &function, &state, block, dynamic);
      if (status == CUDA_OCC_ERROR_UNKNOWN_DEVICE) break;
      ASSERT_EQ(status, CUDA_OCC_SUCCESS);
      compared += i == 0;
      const Bytes shared = function.sharedSizeBytes + dynamic;
      ASSERT_EQ(
          sm.blocks(block, function.numRegs, shared, function.numBlockBarriers, carveout).least(),
          theirs.activeBlocksPerMultiprocessor)
          << to_text(limits.capability) << ", case " << i;
    }
  }
  // All but Fermi's two, with the header of CUDA 13.
  EXPECT_GE(compared, 19);
}

}  // namespace
}  // namespace gpuprobe
