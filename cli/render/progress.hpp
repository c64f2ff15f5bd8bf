#pragma once

#include <chrono>
#include <string_view>

namespace gpuprobe {

// A bar on standard error, if that is a terminal and the work lasts. It is erased at the end.
// Not thread-safe.
class ProgressBar {
 public:
  explicit ProgressBar(std::string_view label);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  // From 0 to 1.
  void show(double fraction);

 private:
  std::string_view label_;
  bool terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace gpuprobe
