#pragma once

#include <mutex>
#include <unordered_map>

#include "run/guard/cupti/activity.hpp"
#include "run/report/journal.hpp"

namespace gpuprobe {

// Times kernels with CUPTI's activity records. A record makes its launch about 40% dearer, so
// records are on only during the launches that were chosen, unless every kernel is to be timed.
// Its methods are called under the guard's lock. It is never destroyed.
class KernelTimer {
 public:
  // Call it before any other method, and not from a callback.
  void attach(cupti::KernelRecords records, bool time_every_kernel);

  // Times the launch that is about to be made, and warns if it nears a watchdog's limit. `about`
  // names the kernel and the launch. If this returns true, call end_launch() after the launch.
  bool begin_launch(std::uint32_t correlation, Report about);
  void end_launch(std::uint32_t correlation, bool launched);

  // Reports the long kernels among those that have finished. It never waits for the GPU.
  void collect(Journal& journal);
  // Turns records off for good, and reports all that is left. Do not call it from a callback.
  void finish(Journal& journal);

 private:
  void take(const cupti::KernelRecord& record);
  void report_long_kernels(Journal& journal);

  std::optional<cupti::KernelRecords> records_;
  bool listening_ = false;
  bool time_every_kernel_ = false;
  Count launches_under_way_ = 0;
  bool flush_due_ = false;

  // Records arrive on CUPTI's threads. This guards the members below.
  std::mutex mutex_;
  // By correlation id.
  std::unordered_map<std::uint32_t, Report> awaited_;
  std::vector<Report> long_kernels_;
  // By mangled name, and then by grid and block.
  std::map<std::string, std::map<std::array<std::int32_t, 6>, KernelTime>, std::less<>> times_;
  Count distinct_times_ = 0;
};

}  // namespace gpuprobe
