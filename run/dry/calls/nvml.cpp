// NVML, as far as frameworks use it to find the card and its memory.
#include <unistd.h>

#include <cerrno>

#include "io/file.hpp"
#include "run/dry/calls/calls.hpp"
#include "run/dry/loader/folder.hpp"
#include "run/report/events.hpp"

namespace gpuprobe::dry {
namespace {

// The driver's nvidia-smi gives up on any NVML but its own, and the program would fall back unseen.
// So once it loads this one, it becomes the script that a machine with no driver gets.
[[gnu::constructor]] void replace_drivers_smi(int, char** arguments) {
  if (std::string_view(program_invocation_short_name) != "nvidia-smi") return;
  execv(cat(environment(kFacadesVariable).value_or(""), kSmiScript).c_str(), arguments);
}

}  // namespace

void add_nvml_calls(Calls& calls) {
  constexpr Needs kNothing = Needs::kNothing;
  calls.add(
      "nvmlInit nvmlInit_v2 nvmlInitWithFlags nvmlShutdown", [] {}, kNothing);
  calls.add(
      "nvmlSystemGetDriverVersion",
      [](char* text, int size) { give_text(gpu().card.driver_version(), text, size); }, kNothing);
  calls.add(
      "nvmlSystemGetCudaDriverVersion nvmlSystemGetCudaDriverVersion_v2",
      [](int* version) { required(version) = gpu().card.cuda_version(); }, kNothing);
  calls.add_plain("nvmlErrorString",
                  [](int status) { return status == 0 ? "Success" : "Not Supported"; });
  using Handle = const void*;
  static constexpr char kDevice = 0;
  calls.add(
      "nvmlDeviceGetCount nvmlDeviceGetCount_v2", [](unsigned* count) { required(count) = 1; },
      kNothing);
  calls.add(
      "nvmlDeviceGetHandleByIndex nvmlDeviceGetHandleByIndex_v2",
      [](unsigned index, Handle* device) {
        require(index == 0);
        required(device) = &kDevice;
      },
      kNothing);
  calls.add(
      "nvmlDeviceGetHandleByUUID nvmlDeviceGetHandleByPciBusId nvmlDeviceGetHandleByPciBusId_v2",
      [](const char*, Handle* device) { required(device) = &kDevice; }, kNothing);
  calls.add(
      "nvmlDeviceGetIndex", [](Handle, unsigned* index) { required(index) = 0; }, kNothing);
  calls.add(
      "nvmlDeviceGetName",
      [](Handle, char* name, int size) { give_text(gpu().card.name(), name, size); }, kNothing);
  calls.add(
      "nvmlDeviceGetUUID", [](Handle, char* text, int size) { give_text(kUuidText, text, size); },
      kNothing);
  calls.add(
      "nvmlDeviceGetCudaComputeCapability",
      [](Handle, int* major, int* minor) {
        required(major) = gpu().card.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
        required(minor) = gpu().card.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
      },
      kNothing);
  calls.add(
      "nvmlDeviceGetMemoryInfo",
      [](Handle, std::array<Bytes, 3>* memory) {
        const Bytes total = gpu().card.total_memory();
        required(memory) = {total, gpu().memory.free(), total - gpu().memory.free()};
      },
      kNothing);
  // After the struct's version: total, reserved, free and used.
  calls.add(
      "nvmlDeviceGetMemoryInfo_v2",
      [](Handle, std::array<Bytes, 5>* memory) {
        const Bytes total = gpu().card.total_memory();
        required(memory) = {(*memory)[0], total, 0, gpu().memory.free(),
                            total - gpu().memory.free()};
      },
      kNothing);
  calls.add(
      "nvmlDeviceGetMaxClockInfo nvmlDeviceGetClockInfo",
      [](Handle, int clock, unsigned* megahertz) {
        constexpr int kMemoryClock = 2;
        required(megahertz) =
            gpu().card.attribute(clock == kMemoryClock ? CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE
                                                       : CU_DEVICE_ATTRIBUTE_CLOCK_RATE) /
            1000;
      },
      kNothing);
  calls.add(
      "nvmlDeviceGetComputeRunningProcesses nvmlDeviceGetComputeRunningProcesses_v2 "
      "nvmlDeviceGetComputeRunningProcesses_v3",
      [](Handle, unsigned* count, void*) { required(count) = 0; }, kNothing);
  // Real cards answer so where they lack the link or the sensor.
  calls.add(
      "nvmlDeviceGetGpuFabricInfoV nvmlDeviceGetNvLinkRemoteDeviceType nvmlDeviceGetNvLinkState "
      "nvmlDeviceGetNvLinkRemotePciInfo_v2 nvmlDeviceGetMigMode nvmlDeviceGetPowerUsage "
      "nvmlDeviceGetTemperature nvmlDeviceGetUtilizationRates nvmlDeviceGetFanSpeed "
      "nvmlDeviceGetFanSpeed_v2 nvmlDeviceGetTemperatureV nvmlDeviceGetTemperatureThreshold "
      "nvmlDeviceGetEnforcedPowerLimit nvmlDeviceGetPowerManagementLimit nvmlDeviceGetPowerState "
      "nvmlDeviceGetPerformanceState nvmlDeviceGetTotalEnergyConsumption "
      "nvmlDeviceGetEncoderUtilization nvmlDeviceGetDecoderUtilization "
      "nvmlDeviceGetPcieThroughput nvmlDeviceGetTotalEccErrors nvmlDeviceGetMemoryErrorCounter",
      [] { throw Failure{cudaErrorNotSupported}; }, kNothing);
}

}  // namespace gpuprobe::dry
