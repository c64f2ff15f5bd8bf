#include "run/guard/cupti/listener.hpp"

#include <dlfcn.h>

#include "core/base/try.hpp"
#include "cuda/driver.hpp"
#include "cuda/nvml.hpp"
#include "io/file.hpp"
#include "run/ledger/libraries.hpp"
#include "run/report/cupti_paths.hpp"

namespace gpuprobe::cupti {
namespace {

std::string status_text(void* library, Status status) {
  const char* text = nullptr;
  if (const auto get = original<GetResultString>(library, "cuptiGetResultString"))
    get(status, &text);
  return text != nullptr ? text : cat("error ", int{status});
}

std::vector<std::string> candidates(Count cuda_version) {
  // Two CUPTIs in one process do not work, so one that is loaded is the only choice.
  std::vector<std::string> loaded = loaded_libraries("libcupti");
  if (!loaded.empty() && !environment(kCuptiVariable)) return {loaded[0]};
  for (const char* name : {"libcudart", "libnvrtc", "libcublas"}) {
    for (std::string& path : loaded_libraries(name)) loaded.push_back(std::move(path));
  }
  return cupti_paths(cuda_version, oldest_gpu(), loaded);
}

}  // namespace

std::string_view plain_name(std::string_view function) {
  if (function.starts_with("__")) function.remove_prefix(2);
  return function.substr(0, function.find('_'));
}

Result<Listener> Listener::subscribe(Callback callback, MakeWay make_way) {
  int version = 0;
  if (GPUPROBE_CU(cuDriverGetVersion)(&version) != CUDA_SUCCESS) {
    return unavailable("no NVIDIA driver is installed");
  }
  std::string failure;
  for (const std::string& path : candidates(version)) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    const Subscribe subscribe =
        library != nullptr ? original<Subscribe>(library, "cuptiSubscribe") : nullptr;
    if (subscribe == nullptr) continue;
    Subscriber subscriber = nullptr;
    const Status status = subscribe(&subscriber, callback, nullptr);
    if (status == kSuccess) {
      watch_for_other_tools(library, make_way);
      return Listener(library, subscriber);
    }
    if (status == kMultipleSubscribers) {
      return unavailable("a profiler is using CUPTI, which serves one tool at a time");
    }
    if (failure.empty()) failure = cat(path, " did not start: ", status_text(library, status));
  }
  return unavailable(failure.empty() ? "no CUPTI library was found" : failure, "; ",
                     cupti_advice(cupti_major(version, oldest_gpu())));
}

void Listener::enable(const Filter& wanted) const {
  const auto name_of = original<GetCallbackName>(library_, "cuptiGetCallbackName");
  const auto enable = original<EnableCallback>(library_, "cuptiEnableCallback");
  for (const Domain domain : {kDriver, kRuntime}) {
    for (std::uint32_t id = 1; id < kMostCallbackIds; ++id) {
      const char* name = nullptr;
      if (name_of(domain, id, &name) != kSuccess || name == nullptr) continue;
      if (wanted(domain, id, name)) enable(1, subscriber_, domain, id);
    }
  }
  // Asking past the last id left an error that the program's own CUPTI calls would find.
  if (const auto clear = original<Status (*)()>(library_, "cuptiGetLastError")) clear();
}

void Listener::unsubscribe() const {
  original<Unsubscribe>(library_, "cuptiUnsubscribe")(subscriber_);
}

}  // namespace gpuprobe::cupti
