// What a program can ask about the card. There is one, and its number is 0.
#include "run/dry/calls/calls.hpp"
#include "run/dry/calls/device_properties.hpp"

namespace gpuprobe::dry {
namespace {

const Card& card_at(int device) {
  require(device == 0, cudaErrorInvalidDevice);
  return gpu().card;
}

}  // namespace

void add_device_calls(Calls& calls) {
  constexpr Needs kDriver = Needs::kDriver;
  calls.add(
      "cuInit",
      [](unsigned flags) {
        require(flags == 0);
        Gpu::start({});
      },
      Needs::kNothing);
  calls.add(
      "cuDriverGetVersion cudaDriverGetVersion",
      [](int* version) { required(version) = gpu().card.cuda_version(); }, Needs::kNothing);
  calls.add(
      "cudaRuntimeGetVersion",
      [](int* version) {
        required(version) = static_cast<int>(this_call->runtime_version().value());
      },
      Needs::kNothing);
  calls.add(
      "cuDeviceGetCount cudaGetDeviceCount", [](int* count) { required(count) = 1; }, kDriver);
  calls.add(
      "cuDeviceGet",
      [](int* device, int ordinal) {
        card_at(ordinal);
        required(device) = ordinal;
      },
      kDriver);
  calls.add(
      "cudaGetDevice cudaChooseDevice cuDeviceGetByPCIBusId cudaDeviceGetByPCIBusId",
      [](int* device) { required(device) = 0; }, kDriver);
  calls.add(
      "cuDeviceGetName",
      [](char* name, int size, int device) { give_text(card_at(device).name(), name, size); },
      kDriver);
  calls.add(
      "cuDeviceGetPCIBusId cudaDeviceGetPCIBusId",
      [](char* text, int size, int device) {
        card_at(device);
        give_text("0000:01:00.0", text, size);
      },
      kDriver);
  calls.add(
      "cuDeviceGetUuid cuDeviceGetUuid_v2",
      [](CUuuid* uuid, int device) {
        card_at(device);
        required(uuid) = kUuid;
      },
      kDriver);
  calls.add(
      "cuDeviceTotalMem_v2",
      [](std::size_t* bytes, int device) { required(bytes) = card_at(device).total_memory(); },
      kDriver);
  calls.add(
      "cuDeviceGetAttribute cudaDeviceGetAttribute",
      [](int* value, int number, int device) {
        required(value) = card_at(device).attribute(number);
      },
      kDriver);
  calls.add(
      "cuDeviceComputeCapability",
      [](int* major, int* minor, int device) {
        required(major) = card_at(device).attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
        required(minor) = card_at(device).attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
      },
      kDriver);
  calls.add(
      "cudaGetDeviceProperties_v2@12 cudaGetDeviceProperties@13",
      [](char* properties, int device) {
        write_device_properties(card_at(device), this_call->major, &required(properties));
      },
      kDriver);
  calls.add(
      "cuDeviceCanAccessPeer cudaDeviceCanAccessPeer",
      [](int* can, int device, int peer) {
        require(device == 0 && peer == 0, cudaErrorInvalidDevice);
        required(can) = 0;
      },
      kDriver);
  calls.add("cudaDeviceEnablePeerAccess", [] { throw Failure{cudaErrorInvalidDevice}; });
  calls.add(
      "cudaSetValidDevices cuProfilerStart cuProfilerStop cudaProfilerStart cudaProfilerStop",
      [] {}, kDriver);
}

}  // namespace gpuprobe::dry
