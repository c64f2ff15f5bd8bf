#include "run/dry/gpu/status.hpp"

#include <algorithm>

namespace gpuprobe::dry {
namespace {

struct ErrorText {
  const char* text;
  int code;
};

constexpr ErrorText kRuntimeErrors[] = {
#include "runtime_errors.inc"
};
constexpr ErrorText kDriverErrors[] = {
#include "driver_errors.inc"
};

// Programs print these, and some match them. They are the errors that a stand-in can return.
constexpr ErrorText kMessages[] = {
    {"no error", cudaSuccess},
    {"invalid argument", cudaErrorInvalidValue},
    {"out of memory", cudaErrorMemoryAllocation},
    {"initialization error", cudaErrorInitializationError},
    {"invalid configuration argument", cudaErrorInvalidConfiguration},
    {"invalid pitch argument", cudaErrorInvalidPitchValue},
    {"invalid device symbol", cudaErrorInvalidSymbol},
    {"invalid copy direction for memcpy", cudaErrorInvalidMemcpyDirection},
    {"CUDA driver version is insufficient for CUDA runtime version", cudaErrorInsufficientDriver},
    {"__global__ function call is not configured", cudaErrorMissingConfiguration},
    {"invalid device function", cudaErrorInvalidDeviceFunction},
    {"invalid device ordinal", cudaErrorInvalidDevice},
    {"device kernel image is invalid", cudaErrorInvalidKernelImage},
    {"invalid device context", cudaErrorDeviceUninitialized},
    {"no kernel image is available for execution on the device", cudaErrorNoKernelImageForDevice},
    {"limit is not supported on this architecture", cudaErrorUnsupportedLimit},
    {"a PTX JIT compilation failed", cudaErrorInvalidPtx},
    {"the provided PTX was compiled with an unsupported toolchain.",
     cudaErrorUnsupportedPtxVersion},
    {"file not found", cudaErrorFileNotFound},
    {"invalid resource handle", cudaErrorInvalidResourceHandle},
    {"the operation cannot be performed in the present state", cudaErrorIllegalState},
    {"named symbol not found", cudaErrorSymbolNotFound},
    {"an illegal memory access was encountered", cudaErrorIllegalAddress},
    {"too many resources requested for launch", cudaErrorLaunchOutOfResources},
    {"context is destroyed", cudaErrorContextIsDestroyed},
    {"part or all of the requested memory range is already mapped",
     cudaErrorHostMemoryAlreadyRegistered},
    {"pointer does not correspond to a registered memory region", cudaErrorHostMemoryNotRegistered},
    {"misaligned address", cudaErrorMisalignedAddress},
    {"too many blocks in cooperative launch", cudaErrorCooperativeLaunchTooLarge},
    {"operation not permitted", cudaErrorNotPermitted},
    {"operation not supported", cudaErrorNotSupported},
    {"operation not permitted when stream is capturing", cudaErrorStreamCaptureUnsupported},
    {"operation failed due to a previous error during capture", cudaErrorStreamCaptureInvalidated},
    {"the capture was not initiated in this stream", cudaErrorStreamCaptureUnmatched},
    {"a kernel launch error has occurred due to cluster misconfiguration",
     cudaErrorInvalidClusterSize},
    {"unknown error", cudaErrorUnknown},
};

template <std::size_t kSize>
const char* text_for(const ErrorText (&table)[kSize], int code, const char* otherwise) {
  const ErrorText* found = std::ranges::find(table, code, &ErrorText::code);
  return found == std::end(table) ? otherwise : found->text;
}

}  // namespace

cudaError_t error_named(std::string_view name) {
  const ErrorText* found = std::ranges::find(kRuntimeErrors, name, &ErrorText::text);
  return found == std::end(kRuntimeErrors) ? cudaErrorUnknown : cudaError_t(found->code);
}

const char* runtime_error_name(int code) {
  return text_for(kRuntimeErrors, code, "unrecognized error code");
}

const char* driver_error_name(int code) { return text_for(kDriverErrors, code, nullptr); }

const char* error_message(int code) { return text_for(kMessages, code, runtime_error_name(code)); }

}  // namespace gpuprobe::dry
