#include "core/explain/errors.hpp"

#include <algorithm>

namespace gpuprobe {
namespace {

using namespace diagnosis;
using enum Moment;

constexpr bool kOneKind = true;
constexpr bool kSeveralKinds = false;

// Source of the numbers, names and messages: cudaGetErrorName and cudaGetErrorString of CUDA 13.0.
// The order of the causes is model-labelled.
// clang-format off
constexpr CudaError kErrors[] = {
    // CUDA 13's runtime and every driver report bad grids and blocks with this one too.
    {1, 11, "cudaErrorInvalidValue", "ErrorInvalidValue", kLaunch, kSeveralKinds,
     {&kSharedOptIn, &kGrid, &kBlock, &kBadArgument, &kIndexOverflow, &kParameters, &kStackReserve},
     "invalid argument|invalid value|cudaInvalidValue"},
    {2, 0, "cudaErrorMemoryAllocation",
     "ErrorMemoryAllocation|ErrorOutOfMemory|out of GPU memory|STATUS_ALLOC_FAILED|CUFFT_ALLOC_FAILED|"
     "DEVICE_ALLOCATION_FAILED", kLaunch, kSeveralKinds,
     {&kOutOfMemory, &kStackReserve, &kIndexOverflow},
     "out of memory|OutOfDeviceMemory|ERROR_MEM_OBJECT_ALLOCATION_FAILURE"},
    {3, 0, "cudaErrorInitializationError", "ErrorInitializationError|CUDA_ERROR_NOT_INITIALIZED",
     kOther, kSeveralKinds, {&kNoDriver, &kForked, &kDriverStuck}, "initialization error"},
    {9, 0, "cudaErrorInvalidConfiguration", "ErrorInvalidConfiguration|invalid configuration argument",
     kLaunch, kSeveralKinds, {&kGrid, &kBlock, &kSharedOptIn, &kIndexOverflow, &kRegisters},
     "invalid configuration"},
    {12, 0, "cudaErrorInvalidPitchValue", "InvalidPitchValue|invalid pitch argument", kOther, kSeveralKinds,
     {&kPitch, &kBadArgument}},
    {13, 0, "cudaErrorInvalidSymbol", "ErrorInvalidSymbol|invalid device symbol", kOther, kSeveralKinds,
     {&kNoImage, &kBadArgument, &kMixedToolkits}},
    {17, 0, "cudaErrorInvalidDevicePointer", "invalid device pointer", kOther, kSeveralKinds, {&kBadArgument}},
    {21, 0, "cudaErrorInvalidMemcpyDirection", "InvalidMemcpyDirection|invalid copy direction for memcpy",
     kOther, kSeveralKinds, {&kBadArgument}},
    {34, 0, "cudaErrorStubLibrary", "ErrorStubLibrary|driver is a stub library", kOther, kSeveralKinds,
     {&kStubDriver, &kNoDriver}},
    {35, 0, "cudaErrorInsufficientDriver", "ErrorInsufficientDriver|CUDA driver version is insufficient",
     kOther, kOneKind, {&kOldDriver}, "driver version is insufficient"},
    // A driver that is newer than the program can refuse to find a function in the same way.
    {36, 0, "cudaErrorCallRequiresNewerDriver",
     "CallRequiresNewerDriver|not supported in the installed CUDA driver", kOther, kSeveralKinds,
     {&kOldDriver, &kPackagesOutOfStep}},
    {46, 0, "cudaErrorDevicesUnavailable", "DevicesUnavailable|CUDA_ERROR_DEVICE_UNAVAILABLE",
     kOther, kSeveralKinds, {&kGpuBusy, &kOutOfMemory}, "busy or unavailable"},
    {98, 8, "cudaErrorInvalidDeviceFunction", "invalid device function", kLaunch, kSeveralKinds,
     {&kNoImage, &kMixedToolkits, &kBadArgument, &kOldDriver}},
    {100, 38, "cudaErrorNoDevice",
     "cudaErrorNoDevice|no CUDA-capable device|no CUDA GPUs are available|found no NVIDIA driver",
     kOther, kSeveralKinds, {&kNoDriver, &kMixedToolkits}},
    {101, 10, "cudaErrorInvalidDevice", "invalid device ordinal", kOther, kSeveralKinds,
     {&kNoSuchDevice, &kNoDriver}},
    {102, 0, "cudaErrorDeviceNotLicensed", "DeviceNotLicensed|doesn't have valid Grid license", kOther,
     kSeveralKinds, {&kNoLicence}},
    {200, 47, "cudaErrorInvalidKernelImage",
     "InvalidKernelImage|ErrorInvalidImage|ErrorInvalidSource|kernel image is invalid", kLaunch,
     kSeveralKinds, {&kNoImage, &kOldDriver, &kMixedToolkits}},
    {201, 0, "cudaErrorDeviceUninitialized",
     "DeviceUninitialized|ErrorInvalidContext|invalid device context", kOther, kSeveralKinds,
     {&kBadArgument}},
    {209, 48, "cudaErrorNoKernelImageForDevice",
     "no kernel image is available|NoKernelImageForDevice|NoBinaryForGpu|STATUS_ARCH_MISMATCH|"
     "NOT_SUPPORTED_ARCH_MISMATCH|architectural feature absent from the device",
     kLaunch, kOneKind, {&kNoImage}, "no kernel image"},
    {214, 39, "cudaErrorECCUncorrectable", "ECCUncorrectable", kOther, kOneKind,
     {&kBadHardware}, "uncorrectable ECC error"},
    {217, 64, "cudaErrorPeerAccessUnsupported", "PeerAccessUnsupported|peer access is not supported",
     kOther, kSeveralKinds, {&kNoPeerAccess}},
    {218, 78, "cudaErrorInvalidPtx", "InvalidPtx|PTX JIT compilation failed", kLaunch, kSeveralKinds,
     {&kTargetTooOld, &kNewPtx, &kNoImage, &kStaticShared, &kParameters}},
    {219, 0, "cudaErrorInvalidGraphicsContext", "InvalidGraphicsContext|invalid OpenGL or DirectX context",
     kOther, kSeveralKinds, {&kOtherDisplayGpu}},
    {220, 79, "cudaErrorNvlinkUncorrectable", "NvlinkUncorrectable|uncorrectable NVLink error",
     kOther, kOneKind, {&kBadHardware}},
    {221, 80, "cudaErrorJitCompilerNotFound", "JitCompilerNotFound|JIT compiler library not found",
     kLaunch, kSeveralKinds, {&kMixedToolkits, &kNoImage, &kDriverMismatch}},
    {222, 0, "cudaErrorUnsupportedPtxVersion",
     "UnsupportedPtxVersion|PTX was compiled with an unsupported toolchain", kLaunch, kOneKind,
     {&kNewPtx}, "compiled with an unsupported toolchain"},
    {223, 0, "cudaErrorJitCompilationDisabled", "JitCompilationDisabled|JIT compilation was disabled",
     kLaunch, kSeveralKinds, {&kNoImage, &kMixedToolkits}},
    {225, 0, "cudaErrorUnsupportedDevSideSync",
     "UnsupportedDevSideSync|unsupported call to cudaDeviceSynchronize", kOther, kSeveralKinds,
     {&kDeviceSideSync}},
    {303, 0, "cudaErrorSharedObjectInitFailed", "SharedObjectInitFailed|shared object initialization failed",
     kOther, kSeveralKinds, {&kDriverMismatch, &kOutOfMemory, &kMixedToolkits}},
    {304, 63, "cudaErrorOperatingSystem",
     "cudaErrorOperatingSystem|OS call failed or operation not supported on this OS", kOther, kSeveralKinds,
     {&kNoPermission, &kPinnedMemory, &kDriverMismatch}},
    {400, 33, "cudaErrorInvalidResourceHandle", "invalid resource handle|CUDA_ERROR_INVALID_HANDLE",
     kOther, kSeveralKinds, {&kBadArgument, &kNoImage, &kMixedToolkits}},
    {500, 0, "cudaErrorSymbolNotFound",
     "cudaErrorSymbolNotFound|CUDA_ERROR_NOT_FOUND|named symbol not found", kOther, kSeveralKinds,
     {&kNoImage, &kMixedToolkits, &kBadArgument}},
    {700, 77, "cudaErrorIllegalAddress", "ErrorIllegalAddress|warp illegal address|illegal memory access was|warp MMU fault",
     kFault, kSeveralKinds,
     {&kOutOfBounds, &kIndexOverflow, &kUncheckedAllocation, &kStackOverflow, &kSharedOverrun,
      &kMiscompiled}, "illegal address|illegal memory access"},
    {701, 7, "cudaErrorLaunchOutOfResources",
     "LaunchOutOfResources|too many resources requested for launch", kLaunch, kOneKind,
     {&kRegisters}, "too many resources requested"},
    {702, 6, "cudaErrorLaunchTimeout", "ErrorLaunchTimeout|launch timed out and was terminated",
     kFault, kOneKind, {&kWatchdog}, "launch timed out"},
    {709, 0, "cudaErrorContextIsDestroyed", "context is destroyed", kOther, kSeveralKinds, {&kBadArgument}},
    {710, 59, "cudaErrorAssert", "cudaErrorAssert|device-side assert triggered", kFault, kOneKind,
     {&kAssertion}},
    {711, 0, "cudaErrorTooManyPeers", "ErrorTooManyPeers|peer mapping resources exhausted", kOther,
     kSeveralKinds, {&kNoPeerAccess}},
    {714, 72, "cudaErrorHardwareStackError", "hardware stack error", kFault, kSeveralKinds,
     {&kStackOverflow, &kOutOfBounds, &kMiscompiled}},
    {715, 73, "cudaErrorIllegalInstruction",
     "ErrorIllegalInstruction|illegal instruction was encountered|warp illegal instruction", kFault,
     kSeveralKinds, {&kHostOnlyCall, &kMiscompiled, &kStackOverflow, &kNoImage, &kMisaligned},
     "illegal instruction"},
    {716, 74, "cudaErrorMisalignedAddress", "cudaErrorMisalignedAddress|warp misaligned address",
     kFault, kOneKind, {&kMisaligned}, "misaligned address"},
    {717, 75, "cudaErrorInvalidAddressSpace",
     "invalid address space|not supported on global/shared address space", kFault, kSeveralKinds,
     {&kOutOfBounds, &kMiscompiled, &kStackOverflow}},
    {718, 76, "cudaErrorInvalidPc", "InvalidPc|invalid program counter", kFault, kSeveralKinds,
     {&kHostOnlyCall, &kStackOverflow, &kMiscompiled}},
    {719, 4, "cudaErrorLaunchFailure",
     "ErrorLaunchFailure|ErrorLaunchFailed|unspecified launch failure", kFault, kSeveralKinds,
     {&kOutOfBounds, &kStackOverflow, &kWatchdog, &kFellOffBus, &kSharedOverrun, &kIndexOverflow,
      &kNoImage, &kNotCooperative}},
    {720, 82, "cudaErrorCooperativeLaunchTooLarge",
     "CooperativeLaunchTooLarge|too many blocks in cooperative launch", kLaunch, kOneKind,
     {&kCooperative}},
    {800, 70, "cudaErrorNotPermitted", "cudaErrorNotPermitted", kOther, kSeveralKinds,
     {&kBadArgument, &kNoPermission}},
    {801, 71, "cudaErrorNotSupported", "cudaErrorNotSupported", kOther, kSeveralKinds,
     {&kMissingFeature, &kOldDriver, &kNotCooperative, &kCluster, &kBadArgument}, "operation not supported"},
    {802, 0, "cudaErrorSystemNotReady", "ErrorSystemNotReady|system not yet initialized", kOther,
     kSeveralKinds, {&kNoFabricManager}},
    {803, 0, "cudaErrorSystemDriverMismatch",
     "SystemDriverMismatch|unsupported display driver|driver/library version mismatch", kOther,
     kSeveralKinds, {&kDriverMismatch, &kMixedToolkits}},
    {804, 0, "cudaErrorCompatNotSupportedOnDevice",
     "CompatNotSupportedOnDevice|forward compatibility was attempted", kOther, kSeveralKinds,
     {&kDriverMismatch, &kMixedToolkits}},
    {805, 0, "cudaErrorMpsConnectionFailed", "MpsConnectionFailed|MPS client failed to connect", kOther,
     kSeveralKinds, {&kMpsFailed}},
    {807, 0, "cudaErrorMpsServerNotReady", "MpsServerNotReady|MPS server is not ready", kOther,
     kSeveralKinds, {&kMpsFailed}},
    {808, 0, "cudaErrorMpsMaxClientsReached", "MpsMaxClientsReached|required to create MPS client", kOther,
     kSeveralKinds, {&kMpsFailed}},
    {900, 0, "cudaErrorStreamCaptureUnsupported",
     "StreamCaptureUnsupported|not permitted when stream is capturing", kOther, kSeveralKinds, {&kCapture}},
    {901, 0, "cudaErrorStreamCaptureInvalidated",
     "StreamCaptureInvalidated|previous error during capture", kOther, kSeveralKinds, {&kCapture}},
    {904, 0, "cudaErrorStreamCaptureUnjoined", "StreamCaptureUnjoined|capturing stream has unjoined work",
     kOther, kSeveralKinds, {&kCapture}},
    {906, 0, "cudaErrorStreamCaptureImplicit", "StreamCaptureImplicit|depend on a capturing blocking stream",
     kOther, kSeveralKinds, {&kCapture}},
    {912, 0, "cudaErrorInvalidClusterSize", "ErrorInvalidClusterSize|due to cluster misconfiguration",
     kLaunch, kOneKind, {&kCluster}},
    {999, 30, "cudaErrorUnknown",
     "cudaErrorUnknown|CUDA unknown error|CUDA driver error: unknown error|CUDA failed with error unknown error",
     kOther, kSeveralKinds,
     {&kDriverStuck, &kNoDriver, &kOutOfBounds, &kWatchdog}},
};
// clang-format on

}  // namespace

bool CudaError::has_kind(FindingKind kind) const {
  return std::ranges::any_of(diagnoses,
                             [&](const Diagnosis* one) { return one && one->kind == kind; });
}

std::span<const CudaError> cuda_errors() { return kErrors; }

const CudaError* find_cuda_error(long long number) {
  const auto* found = std::ranges::find(kErrors, number, &CudaError::number);
  return found == std::end(kErrors) ? nullptr : found;
}

}  // namespace gpuprobe
