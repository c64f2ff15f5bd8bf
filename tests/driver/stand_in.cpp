// A libcuda and NVML that replay the recorded H100. The file in STAND_IN_SETTINGS holds lines of a
// name and a value, read once for each process:
//   gpus N          how many there are
//   driver TEXT     its version
//   serial N        changes the UUIDs
//   mig 1           each GPU is a MIG instance
//   instances N     NVML lists N more instances of the first GPU, which CUDA does not show
//   green N         contexts are green, and have N multiprocessors in groups of 2
//   resident N      no multiprocessor holds more than N blocks, as with a resource that we do not
//   count init hang       cuInit never returns; or `crash`, or an error number NAME N replaces a
//   row of attributes.tsv, or removes it if N is `none`
#include "tests/driver/stand_in.hpp"

#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <string>

namespace {

const std::map<std::string, std::string>& settings() {
  static const auto values = [] {
    std::map<std::string, std::string> read{
        {"gpus", "1"}, {"driver", "580.178.04"}, {"serial", "0"}, {"init", "0"},
        {"mig", "0"},  {"instances", "0"},       {"green", "0"},  {"resident", "32"}};
    const char* own = std::getenv("STAND_IN_SETTINGS");
    for (const char* path : {RECORDED_ATTRIBUTES, own != nullptr ? own : ""}) {
      std::ifstream file(path);
      for (std::string name, value; file >> name >> std::ws && std::getline(file, value);)
        read[name] = value;
    }
    return read;
  }();
  return values;
}

long number(const char* name) { return std::stol(settings().at(name)); }

// The recording uses the runtime's names, whose numbers are the driver's.
const std::map<int, int>& attributes() {
  static const auto values = [] {
    std::map<int, int> by_number;
    std::ifstream header(RUNTIME_HEADER);
    for (std::string line; std::getline(header, line);) {
      char name[96];
      int id = 0;
      if (std::sscanf(line.c_str(), " %95s = %d", name, &id) != 2) continue;
      const auto found = settings().find(name);
      if (found != settings().end() && found->second != "none")
        by_number[id] = std::stoi(found->second);
    }
    return by_number;
  }();
  return values;
}

}  // namespace

long stand_in_number(const char* name) { return number(name); }

CUresult cuInit(unsigned) {
  const std::string& mode = settings().at("init");
  while (mode == "hang") pause();
  if (mode == "crash") std::raise(SIGBUS);
  return number("gpus") == 0 ? CUDA_ERROR_NO_DEVICE : static_cast<CUresult>(number("init"));
}
CUresult cuDriverGetVersion(int* version) {
  *version = static_cast<int>(number("driverVersion"));
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(number("gpus"));
  return CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return ordinal < number("gpus") ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::snprintf(name, size, "%s", settings().at("name").c_str());
  return CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) {
  *bytes = number("totalGlobalMem");
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  const auto found = attributes().find(attribute);
  if (found == attributes().end()) return CUDA_ERROR_INVALID_VALUE;
  *value = found->second;
  return CUDA_SUCCESS;
}

#pragma GCC visibility push(default)
extern "C" {
#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  std::memset(uuid->bytes, static_cast<int>(0xa0 + 16 * number("serial") + device),
              sizeof uuid->bytes);
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  cuDeviceGetUuid(uuid, device);
  if (number("mig") != 0) uuid->bytes[0] = 0x11;
  return CUDA_SUCCESS;
}

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  std::snprintf(version, size, "%s", settings().at("driver").c_str());
  return 0;
}
// A handle is 0 for what CUDA shows, and the number of any other instance.
int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = number("gpus") > 0 ? 1 : 0;
  return 0;
}
int nvmlDeviceGetHandleByIndex_v2(unsigned, long*) { return 0; }
int nvmlDeviceGetHandleByUUID(const char* uuid, long* device) {
  *device = uuid[4] == '1' && uuid[5] > '1' ? uuid[5] - '1' : 0;
  return 0;
}
int nvmlDeviceGetCudaComputeCapability(long, int* major, int* minor) {
  *major = static_cast<int>(number("cudaDevAttrComputeCapabilityMajor"));
  *minor = static_cast<int>(number("cudaDevAttrComputeCapabilityMinor"));
  return 0;
}
int nvmlDeviceGetMaxMigDeviceCount(long, unsigned* count) {
  *count = 7;
  return 0;
}
int nvmlDeviceGetMigDeviceHandleByIndex(long, unsigned index, long* instance) {
  constexpr int kNotFound = 6;
  *instance = index;
  return number("mig") != 0 && index <= number("instances") ? 0 : kNotFound;
}
int nvmlDeviceGetUUID(long instance, char* uuid, unsigned size) {
  std::snprintf(uuid, size, "MIG-%lda0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0", 11 + instance);
  return 0;
}
int nvmlDeviceGetName(long, char* name, unsigned size) {
  std::snprintf(name, size, "%s MIG 1g.10gb", settings().at("name").c_str());
  return 0;
}
int nvmlDeviceGetAttributes_v2(long, unsigned* multiprocessors) {
  *multiprocessors = 16;
  return 0;
}
int nvmlDeviceGetMemoryInfo(long device, unsigned long long* memory) {
  memory[0] = memory[1] = device == 0 ? number("totalGlobalMem") : 9984L << 20;
  return 0;
}
}
#pragma GCC visibility pop
