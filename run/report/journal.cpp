#include "run/report/journal.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/rules/codes.hpp"

namespace gpuprobe {

Count& Journal::report(Report report) {
  // The last place is kept for one report that stands for all the rest.
  if (std::ssize(reports_) >= kMostReports - 1 && !reports_.contains(report.key())) {
    report = {.finding = {.code = code_text(FindingCode::kTooManyFindings),
                          .message = cat("findings past the first ", kMostReports - 1,
                                         " are counted together"),
                          .fix = "mend those above, and run again"},
              .subject = "this process"};
  }
  const auto [at, is_new] = reports_.emplace(report.key(), next_counter_);
  if (is_new) {
    if (report.workaround.empty()) report.workaround = user_workaround(report.finding);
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

void Journal::note_memory(const ProgramMemory& held) {
  auto peak = std::ranges::find_if(
      peaks_, [&](const auto& known) { return same_reserves(known.first, held); });
  if (peak == peaks_.end() && std::ssize(peaks_) == kMostPeaks) {
    peak =
        std::ranges::max_element(peaks_, {}, [](const auto& known) { return known.first.stack; });
  } else if (peak == peaks_.end()) {
    peak = peaks_.emplace(peak, held, next_counter_);
    news_.push_back({.counter = next_counter_, .peak = held});
    next_counter_ += kCountersOfPeak;
  }
  raise_peak(counters_.subspan(peak->second).first<kCountersOfPeak>(), held);
}

void Journal::undecided(std::string why) {
  if (undecided_.insert(why).second) news_.push_back({.undecided = std::move(why)});
}

}  // namespace gpuprobe
