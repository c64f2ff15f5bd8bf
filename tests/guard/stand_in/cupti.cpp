// A CUPTI with one subscriber, which hears only what scripted.cpp tells it.
#include "tests/guard/stand_in/cupti.hpp"

#include <algorithm>
#include <array>
#include <string_view>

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
                                           "cuMemsetD8_v2",
                                           "cuPointerGetAttribute",
                                           "cudaLaunchKernel_v7000",
                                           "cudaGetDeviceProperties_v12000"};

CUpti_CallbackFunc callback = nullptr;
std::array<bool, std::size(kFunctions)> enabled{};

CUpti_CallbackDomain domain_of(std::string_view function) {
  return function.starts_with("cuda") ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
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

void stand_in_notify(const CUpti_CallbackData& call) {
  const std::size_t id = std::ranges::find(kFunctions, call.functionName) - kFunctions;
  if (enabled.at(id)) callback(nullptr, domain_of(call.functionName), id, &call);
}
