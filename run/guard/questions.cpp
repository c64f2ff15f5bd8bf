#include "run/guard/questions.hpp"

#include "run/ledger/libraries.hpp"

namespace gpuprobe {
namespace {

// The runtime's attributes are numbered as the driver's.
unsigned topic_of(int attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return kArchitectureTopic;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
      return kLimitsTopic;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return kMultiprocessorsTopic;
    default:
      return 0;
  }
}

DeviceQuery asks_attribute(const cupti::Call& call) {
  const auto [value, attribute, device] = call.arguments<int*, int, int>();
  return {topic_of(attribute), std::pair(device, attribute)};
}

DeviceQuery asks_total_memory(const cupti::Call& call) {
  const auto [bytes, device] = call.arguments<std::size_t*, int>();
  // No attribute has the number 0.
  return {kMemoryTopic, std::pair(device, 0)};
}

template <unsigned kTopics>
DeviceQuery asks(const cupti::Call&) {
  return {kTopics};
}

constexpr std::pair<std::string_view, ReadQuery> kQueries[] = {
    {"cuDeviceGetAttribute", asks_attribute},
    {"cudaDeviceGetAttribute", asks_attribute},
    {"cudaGetDeviceProperties", asks<kPropertiesTopics>},
    {"cuDeviceGetName", asks<kNameTopic>},
    {"cuDeviceComputeCapability", asks<kArchitectureTopic>},
    {"cudaFuncGetAttributes", asks<kArchitectureTopic>},
    {"cuFuncGetAttribute", asks<kArchitectureTopic>},
    {"cuKernelGetAttribute", asks<kArchitectureTopic>},
    {"cuDeviceTotalMem", asks_total_memory},
    {"cuMemGetInfo", asks<kMemoryTopic>},
    {"cudaMemGetInfo", asks<kMemoryTopic>},
};

}  // namespace

ReadQuery query_reader(std::string_view name) {
  if (name.starts_with("cuOccupancy") || name.starts_with("cudaOccupancy"))
    return asks<kLimitsTopic>;
  for (const auto& [function, reader] : kQueries) {
    if (function == name) return reader;
  }
  return nullptr;
}

bool RuntimeStart::includes(const DeviceQuery& query) {
  if (asked_ && query.topics == kNameTopic) return true;
  if (asked_ && query.fact && asked_->insert(*query.fact).second) return true;
  end();
  return false;
}

unsigned AskedTopics::note(unsigned topics) {
  // Finding the caller walks the stack, so the cheap test comes first.
  const bool known = (topics & ~topics_.load(std::memory_order_relaxed)) == 0;
  if (known || is_nvidia_library(calling_library())) return 0;
  return topics & ~topics_.fetch_or(topics);
}

}  // namespace gpuprobe
