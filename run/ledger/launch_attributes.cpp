#include "run/ledger/launch_attributes.hpp"

#include "core/kernel/byte_source.hpp"

namespace gpuprobe {
namespace {

enum OptInMode : int { kAsTheFunctionSays, kRequirePortable, kAllowNonPortable };

// Our headers may be too old to name an attribute's id or its field of the union.
int first_int(const void* object) {
  return load<int>({static_cast<const char*>(object), sizeof(int)});
}

}  // namespace

void add_launch_attribute(LaunchShape& shape, int id, const CUlaunchAttributeValue& value) {
  if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
    shape.cooperative = value.cooperative != 0;
  } else if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
    shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  } else if (id == kPortableClusterSizeMode) {
    shape.has_cluster_mode = first_int(&value) != kAsTheFunctionSays;
    shape.non_portable_cluster = first_int(&value) >= kAllowNonPortable;
  } else if (id == kSharedMemoryMode) {
    shape.has_shared_mode = first_int(&value) != kAsTheFunctionSays;
    shape.opt_in = first_int(&value) >= kAllowNonPortable ? shape.dynamic_shared : -1;
  }
}

void add_launch_attributes(LaunchShape& shape, const CUlaunchAttribute* attributes,
                           unsigned count) {
  for (unsigned i = 0; attributes != nullptr && i < count; ++i) {
    add_launch_attribute(shape, first_int(&attributes[i]), attributes[i].value);
  }
}

}  // namespace gpuprobe
