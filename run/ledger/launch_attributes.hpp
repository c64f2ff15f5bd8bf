#pragma once

#include <cuda.h>

#include "run/ledger/launch_shape.hpp"

// The runtime's launch attributes are laid out and numbered as the driver's.
namespace gpuprobe {

// Launch attributes of CUDA 13.2. Each holds a mode that can stand in for cudaFuncSetAttribute.
constexpr int kPortableClusterSizeMode = 17;
constexpr int kSharedMemoryMode = 18;

// The launch attributes that the rules look at.
constexpr int kJudgedAttributes[] = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                     CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                     kPortableClusterSizeMode, kSharedMemoryMode};

// The shape already has its dynamic shared memory. Other attributes are ignored.
void add_launch_attribute(LaunchShape& shape, int id, const CUlaunchAttributeValue& value);
void add_launch_attributes(LaunchShape& shape, const CUlaunchAttribute* attributes, unsigned count);

}  // namespace gpuprobe
