// A CUPTI with one subscriber, which hears only what scripted.cpp tells it.
#include "tests/guard/stand_in/cupti.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

// A function's id is its place here.
constexpr std::string_view kFunctions[] = {"INVALID",
                                           "cuModuleLoad",
                                           "cuModuleUnload",
                                           "cuModuleGetFunction",
                                           "cuFuncSetAttribute",
                                           "cuLaunchKernel",
                                           "cuLaunchKernelEx",
                                           "cuLaunchCooperativeKernel",
                                           "cuGraphAddKernelNode_v2",
                                           "cuGraphNodeSetParams",
                                           "cuOccupancyMaxPotentialBlockSize",
                                           "cuMemAlloc_v2",
                                           "cuMemFree_v2",
                                           "cuMemGetInfo_v2",
                                           "cuCtxSynchronize",
                                           "cuStreamBeginCapture_v2",
                                           "cuStreamEndCapture",
                                           "cuDeviceGetAttribute",
                                           "cuDeviceGetName",
                                           "cuMemsetD8_v2",
                                           "cuPointerGetAttribute",
                                           "cudaLaunchKernel_v7000",
                                           "cudaGetDeviceProperties_v12000",
                                           "cuLibraryGetKernel",
                                           "cuKernelSetAttribute",
                                           "cuModuleGetLoadingMode",
                                           "cuModuleLoadData",
                                           "cudaFuncGetAttributes_v3020",
                                           "cuCtxSetLimit",
                                           "cuGraphKernelNodeSetAttribute",
                                           "cuGraphAddMemAllocNode",
                                           "cuMemAllocPitch_v2",
                                           "cuMemAllocManaged",
                                           "cuMemAllocAsync",
                                           "cuMemFreeAsync",
                                           "cuMemCreate",
                                           "cuMemMap",
                                           "cuMemUnmap",
                                           "cuMemRelease",
                                           "cuMipmappedArrayCreate",
                                           "cuMipmappedArrayDestroy"};

CUpti_CallbackFunc callback = nullptr;
std::array<bool, std::size(kFunctions)> enabled{};

CUpti_CallbackDomain domain_of(std::string_view function) {
  return function.starts_with("cuda") ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
}

thread_local bool in_callback = false;
thread_local std::uint32_t correlation = 0;
std::atomic<std::uint32_t> last_correlation;

struct Activity {
  std::mutex mutex;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  bool on = false;
  std::uint64_t next_duration = 0;
  std::set<std::string> names;
  std::vector<CUpti_ActivityKernel9> records;
};
// It is used during exit.
Activity& activity = *new Activity;

void record_launch(const CUpti_CallbackData& call) {
  const std::lock_guard lock(activity.mutex);
  if (!activity.on) return;
  const auto& launch = *static_cast<const cuLaunchKernel_params*>(call.functionParams);
  const char* usual = std::getenv("STAND_IN_MILLISECONDS");
  const std::uint64_t chosen = std::exchange(activity.next_duration, 0);
  CUpti_ActivityKernel9 record{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
  record.start = 1000;
  record.end = record.start + (chosen > 0 ? chosen : usual ? std::stoull(usual) * 1'000'000 : 1000);
  record.gridX = static_cast<int>(launch.gridDimX);
  record.gridY = static_cast<int>(launch.gridDimY);
  record.gridZ = static_cast<int>(launch.gridDimZ);
  record.blockX = static_cast<int>(launch.blockDimX);
  record.blockY = static_cast<int>(launch.blockDimY);
  record.blockZ = static_cast<int>(launch.blockDimZ);
  record.correlationId = call.correlationId;
  record.name = activity.names.insert(call.symbolName ? call.symbolName : "").first->c_str();
  activity.records.push_back(record);
}

CUptiResult turn_activity(bool on) {
  stand_in_forbid_callback();
  const std::lock_guard lock(activity.mutex);
  activity.on = on;
  return CUPTI_SUCCESS;
}

}  // namespace

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc subscriber, void*) {
  if (callback != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  callback = subscriber;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  callback = nullptr;
  enabled = {};
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  if (id >= enabled.size() || domain != domain_of(kFunctions[id]))
    return CUPTI_ERROR_INVALID_PARAMETER;
  *name = kFunctions[id].data();
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId id) {
  enabled.at(id) = on != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  const std::lock_guard lock(activity.mutex);
  activity.request = request;
  activity.complete = complete;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return turn_activity(true); }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind) { return turn_activity(false); }
// Each record gets a buffer of its own.
CUptiResult cuptiActivityFlushAll(uint32_t) {
  stand_in_forbid_callback();
  const std::lock_guard lock(activity.mutex);
  for (const CUpti_ActivityKernel9& record : std::exchange(activity.records, {})) {
    uint8_t* buffer = nullptr;
    size_t size = 0;
    size_t most = 0;
    activity.request(&buffer, &size, &most);
    std::memcpy(buffer, &record, sizeof record);
    activity.complete(nullptr, 0, buffer, size, sizeof record);
  }
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t, CUpti_Activity** record) {
  const auto* earlier = std::exchange(*record, reinterpret_cast<CUpti_Activity*>(buffer));
  return earlier == nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

void stand_in_next_duration(std::uint64_t nanoseconds) {
  const std::lock_guard lock(activity.mutex);
  activity.next_duration = nanoseconds;
}

void stand_in_forbid_callback() {
  if (in_callback) std::abort();
}

void stand_in_notify(const CUpti_CallbackData& announced) {
  CUpti_CallbackData call = announced;
  const bool entering = call.callbackSite == CUPTI_API_ENTER;
  if (entering) correlation = ++last_correlation;
  call.correlationId = correlation;
  const std::size_t id = std::ranges::find(kFunctions, call.functionName) - kFunctions;
  const bool launched = !entering && kFunctions[id] == "cuLaunchKernel" &&
                        *static_cast<const int*>(call.functionReturnValue) == 0;
  if (launched) record_launch(call);
  const bool outer = std::exchange(in_callback, true);
  if (enabled.at(id)) callback(nullptr, domain_of(call.functionName), id, &call);
  in_callback = outer;
}
