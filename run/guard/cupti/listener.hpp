#pragma once

#include <functional>
#include <gpuprobe/result.hpp>
#include <string_view>

#include "run/guard/cupti/activity.hpp"
#include "run/guard/cupti/handover.hpp"

namespace gpuprobe::cupti {

// The process's one CUPTI subscription. Not thread-safe.
class Listener {
 public:
  // Says whether to hear of a function.
  using Filter = std::function<bool(Domain, std::uint32_t id, std::string_view name)>;

  // Loads a CUPTI that suits the driver, the program's own first. When the program later wants
  // CUPTI for itself, `make_way` is called first.
  static Result<Listener> subscribe(Callback callback, MakeWay make_way);

  void enable(const Filter& wanted) const;
  void unsubscribe() const;
  KernelRecords kernel_records() const { return KernelRecords(library_); }

 private:
  Listener(void* library, Subscriber subscriber) : library_(library), subscriber_(subscriber) {}

  void* library_;
  Subscriber subscriber_;
};

// "cuLaunchKernel" for "cuLaunchKernel_ptsz", and "cudaMalloc" for "cudaMalloc_v3020".
std::string_view plain_name(std::string_view function);

}  // namespace gpuprobe::cupti
