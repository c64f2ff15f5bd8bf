#include "run/report/journal.hpp"

#include "core/base/text.hpp"
#include "run/report/workarounds.hpp"

namespace gpuprobe {

Count& Journal::report(Report report) {
  // The last place is kept for one report that stands for all the rest.
  if (std::ssize(reports_) >= kMostReports - 1 && !reports_.contains(report.key())) {
    report = {.finding = {.code = "program-bug/too-many-findings",
                          .message = cat("findings past the first ", kMostReports - 1,
                                         " are counted together"),
                          .fix = "mend those above, and run again"},
              .subject = "this process"};
  }
  const auto [at, is_new] = reports_.emplace(report.key(), next_counter_);
  if (is_new) {
    report.workaround = workaround_for(report.finding);
    news_.push_back({.counter = next_counter_++, .report = std::move(report)});
  }
  return ++counters_[at->second];
}

Count Journal::add_kernel(const Kernel& kernel) {
  news_.push_back({.kernel_number = ++kernels_, .kernel = kernel});
  return kernels_;
}

Count& Journal::add_launch(Count kernel_number, SeenLaunch launch) {
  ++launches_;
  news_.push_back(
      {.counter = next_counter_, .kernel_number = kernel_number, .launch = std::move(launch)});
  return counters_[next_counter_++];
}

}  // namespace gpuprobe
