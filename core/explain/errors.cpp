#include "core/explain/errors.hpp"

#include <algorithm>

namespace gpuprobe {
namespace {

using namespace theory;
using enum Moment;

constexpr bool kNamesOneKind = true;
constexpr bool kOpen = false;

// clang-format off
constexpr CudaError kErrors[] = {
    // CUDA 13's runtime and every driver report bad grids and blocks with this one too.
    {1, 11, "cudaErrorInvalidValue", "ErrorInvalidValue|cudaInvalidValue", kLaunch, kOpen,
     {&kSharedOptIn, &kGrid, &kBlock, &kBadArgument, &kIndexOverflow, &kParameters, &kStackReserve},
     "invalid argument|invalid value"},
    {2, 0, "cudaErrorMemoryAllocation",
     "ErrorMemoryAllocation|ErrorOutOfMemory|OutOfDeviceMemory|out of GPU memory|"
     "STATUS_ALLOC_FAILED|ERROR_MEM_OBJECT_ALLOCATION_FAILURE", kLaunch, kOpen,
     {&kOutOfMemory, &kStackReserve, &kIndexOverflow}, "out of memory"},
    {3, 0, "cudaErrorInitializationError", "ErrorInitializationError|CUDA_ERROR_NOT_INITIALIZED",
     kOther, kOpen, {&kNoDriver, &kBadArgument}, "initialization error"},
    {9, 0, "cudaErrorInvalidConfiguration", "ErrorInvalidConfiguration|invalid configuration argument",
     kLaunch, kOpen, {&kGrid, &kBlock, &kSharedOptIn, &kIndexOverflow, &kRegisters},
     "invalid configuration"},
    {12, 0, "cudaErrorInvalidPitchValue", "InvalidPitchValue|invalid pitch argument", kOther, kOpen,
     {&kPitch, &kBadArgument}},
    {13, 0, "cudaErrorInvalidSymbol", "ErrorInvalidSymbol|invalid device symbol", kOther, kOpen,
     {&kNoImage, &kBadArgument, &kMixedToolkits}},
    {34, 0, "cudaErrorStubLibrary", "ErrorStubLibrary|driver is a stub library", kOther, kOpen,
     {&kMixedToolkits, &kNoDriver}},
    {35, 0, "cudaErrorInsufficientDriver", "InsufficientDriver|driver version is insufficient",
     kOther, kNamesOneKind, {&kOldDriver}},
    {36, 0, "cudaErrorCallRequiresNewerDriver",
     "CallRequiresNewerDriver|not supported in the installed CUDA driver", kOther, kNamesOneKind,
     {&kOldDriver}},
    {98, 8, "cudaErrorInvalidDeviceFunction", "invalid device function", kLaunch, kOpen,
     {&kNoImage, &kMixedToolkits, &kBadArgument, &kOldDriver}},
    {100, 38, "cudaErrorNoDevice",
     "cudaErrorNoDevice|no CUDA-capable device|no CUDA GPUs are available|found no NVIDIA driver",
     kOther, kOpen, {&kNoDriver, &kMixedToolkits}},
    {101, 10, "cudaErrorInvalidDevice", "invalid device ordinal", kOther, kOpen,
     {&kBadArgument, &kNoDriver}},
    {200, 47, "cudaErrorInvalidKernelImage",
     "InvalidKernelImage|ErrorInvalidImage|ErrorInvalidSource|kernel image is invalid", kLaunch,
     kOpen, {&kNoImage, &kOldDriver, &kMixedToolkits}},
    {201, 0, "cudaErrorDeviceUninitialized",
     "DeviceUninitialized|ErrorInvalidContext|invalid device context", kOther, kOpen,
     {&kBadArgument}},
    {209, 48, "cudaErrorNoKernelImageForDevice",
     "no kernel image|NoBinaryForGpu|STATUS_ARCH_MISMATCH", kLaunch, kNamesOneKind, {&kNoImage}},
    {218, 78, "cudaErrorInvalidPtx", "InvalidPtx|PTX JIT compilation failed", kLaunch, kOpen,
     {&kTargetTooOld, &kNewPtx, &kNoImage, &kStaticShared, &kParameters}},
    {221, 80, "cudaErrorJitCompilerNotFound", "JitCompilerNotFound|JIT compiler library not found",
     kLaunch, kOpen, {&kMixedToolkits, &kNoImage, &kDriverMismatch}},
    {222, 0, "cudaErrorUnsupportedPtxVersion",
     "UnsupportedPtxVersion|compiled with an unsupported toolchain", kLaunch, kNamesOneKind, {&kNewPtx}},
    {223, 0, "cudaErrorJitCompilationDisabled", "JitCompilationDisabled|JIT compilation was disabled",
     kLaunch, kOpen, {&kNoImage, &kMixedToolkits}},
    {400, 33, "cudaErrorInvalidResourceHandle", "invalid resource handle|CUDA_ERROR_INVALID_HANDLE",
     kOther, kOpen, {&kBadArgument, &kNoImage, &kMixedToolkits}},
    {500, 0, "cudaErrorSymbolNotFound",
     "cudaErrorSymbolNotFound|CUDA_ERROR_NOT_FOUND|named symbol not found", kOther, kOpen,
     {&kNoImage, &kMixedToolkits, &kBadArgument}},
    {700, 77, "cudaErrorIllegalAddress", "illegal address|illegal memory access|warp MMU fault",
     kFault, kOpen,
     {&kOutOfBounds, &kIndexOverflow, &kUncheckedAllocation, &kStackOverflow, &kSharedOverrun,
      &kMiscompiled}},
    {701, 7, "cudaErrorLaunchOutOfResources", "LaunchOutOfResources|too many resources requested",
     kLaunch, kNamesOneKind, {&kRegisters}},
    {702, 6, "cudaErrorLaunchTimeout", "ErrorLaunchTimeout|launch timed out", kFault, kNamesOneKind,
     {&kWatchdog}},
    {709, 0, "cudaErrorContextIsDestroyed", "context is destroyed", kOther, kOpen, {&kBadArgument}},
    {710, 59, "cudaErrorAssert", "cudaErrorAssert|device-side assert triggered", kFault, kNamesOneKind,
     {&kAssertion}},
    {714, 72, "cudaErrorHardwareStackError", "hardware stack error", kFault, kOpen,
     {&kStackOverflow, &kOutOfBounds, &kMiscompiled}},
    {715, 73, "cudaErrorIllegalInstruction",
     "ErrorIllegalInstruction|illegal instruction was encountered|warp illegal instruction", kFault,
     kOpen, {&kHostOnlyCall, &kMiscompiled, &kStackOverflow, &kNoImage, &kMisaligned},
     "illegal instruction"},
    {716, 74, "cudaErrorMisalignedAddress", "misaligned address", kFault, kNamesOneKind, {&kMisaligned}},
    {717, 75, "cudaErrorInvalidAddressSpace",
     "invalid address space|not supported on global/shared address space", kFault, kOpen,
     {&kOutOfBounds, &kMiscompiled, &kStackOverflow}},
    {718, 76, "cudaErrorInvalidPc", "InvalidPc|invalid program counter", kFault, kOpen,
     {&kHostOnlyCall, &kStackOverflow, &kMiscompiled}},
    {719, 4, "cudaErrorLaunchFailure",
     "ErrorLaunchFailure|ErrorLaunchFailed|unspecified launch failure", kFault, kOpen,
     {&kOutOfBounds, &kStackOverflow, &kWatchdog, &kSharedOverrun, &kIndexOverflow, &kNoImage,
      &kNotCooperative}},
    {720, 82, "cudaErrorCooperativeLaunchTooLarge",
     "CooperativeLaunchTooLarge|too many blocks in cooperative launch", kLaunch, kNamesOneKind,
     {&kCooperative}},
    {801, 71, "cudaErrorNotSupported", "cudaErrorNotSupported", kOther, kOpen,
     {&kOldDriver, &kNotCooperative, &kCluster, &kBadArgument}, "operation not supported"},
    {803, 0, "cudaErrorSystemDriverMismatch",
     "SystemDriverMismatch|unsupported display driver|driver/library version mismatch", kOther,
     kOpen, {&kDriverMismatch, &kMixedToolkits}},
    {804, 0, "cudaErrorCompatNotSupportedOnDevice",
     "CompatNotSupportedOnDevice|forward compatibility was attempted", kOther, kOpen,
     {&kDriverMismatch, &kMixedToolkits}},
    {900, 0, "cudaErrorStreamCaptureUnsupported",
     "StreamCaptureUnsupported|not permitted when stream is capturing", kOther, kOpen, {&kCapture}},
    {901, 0, "cudaErrorStreamCaptureInvalidated",
     "StreamCaptureInvalidated|previous error during capture", kOther, kOpen, {&kCapture}},
    {912, 0, "cudaErrorInvalidClusterSize", "InvalidClusterSize|cluster misconfiguration", kLaunch,
     kNamesOneKind, {&kCluster}},
    {999, 30, "cudaErrorUnknown", "cudaErrorUnknown|CUDA unknown error", kOther, kOpen,
     {&kNoDriver, &kOutOfBounds, &kWatchdog}},
};
// clang-format on

}  // namespace

bool CudaError::has_kind(std::string_view kind) const {
  return std::ranges::any_of(theories, [&](const Theory* t) { return t && t->kind == kind; });
}

std::span<const CudaError> cuda_errors() { return kErrors; }

const CudaError* find_cuda_error(long long number) {
  const auto* found = std::ranges::find(kErrors, number, &CudaError::number);
  return found == std::end(kErrors) ? nullptr : found;
}

}  // namespace gpuprobe
