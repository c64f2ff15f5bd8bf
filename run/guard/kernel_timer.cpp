#include "run/guard/kernel_timer.hpp"

#include "core/explain/diagnoses.hpp"
#include "core/rules/codes.hpp"
#include "run/guard/driver_thread.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kMostAwaited = 1024;
// Windows' default, which WSL shares. X allows a few seconds more, and publishes no figure.
constexpr Count kShortestLimitMs = 2000;

Finding near_watchdog(Count milliseconds) {
  return {.code = code_text(FindingCode::kNearWatchdog),
          .severity = Severity::kWarning,
          .message = "the kernel runs long enough for a display's watchdog to end it",
          .requested = milliseconds,
          .limit = kShortestLimitMs,
          .fix = std::string(diagnosis::kWatchdog.fix),
          .unit = "ms",
          .why = "this GPU has a time limit: 2 seconds on Windows, a few more under X"};
}

}  // namespace

void KernelTimer::attach(cupti::KernelRecords records, bool time_every_kernel) {
  records_ = records;
  if (!time_every_kernel) return;
  time_every_kernel_ = true;
  listening_ = records.listen([this](const auto& record) { take(record); });
  if (listening_) records.turn(true);
}

bool KernelTimer::begin_launch(std::uint32_t correlation, Report about) {
  if (!records_) return false;
  const auto listen = [this, records = *records_] {
    return records.listen([this](const auto& record) { take(record); });
  };
  if (!listening_) listening_ = ask_driver(nullptr, listen).value_or(false);
  if (!listening_) return false;
  {
    const std::lock_guard lock(mutex_);
    if (awaited_.size() >= kMostAwaited) return false;
    awaited_[correlation] = std::move(about);
  }
  if (launches_under_way_++ == 0 && !time_every_kernel_) {
    run_on_driver_thread(nullptr, [records = *records_] { records.turn(true); });
  }
  return true;
}

void KernelTimer::end_launch(std::uint32_t correlation, bool launched) {
  if (!records_) return;
  if (--launches_under_way_ == 0 && !time_every_kernel_) {
    run_on_driver_thread(nullptr, [records = *records_] { records.turn(false); });
  }
  flush_due_ |= launched;
  const std::lock_guard lock(mutex_);
  if (!launched) awaited_.erase(correlation);
}

void KernelTimer::take(const cupti::KernelRecord& record) {
  const auto nanoseconds = static_cast<Count>(record.end - record.start);
  const Count milliseconds = nanoseconds / 1'000'000;
  const std::lock_guard lock(mutex_);
  if (auto awaited = awaited_.extract(record.correlation);
      awaited && milliseconds >= kShortestLimitMs / 2) {
    long_kernels_.push_back(std::move(awaited.mapped()));
    long_kernels_.back().finding = near_watchdog(milliseconds);
  }
  if (!time_every_kernel_ || record.name == nullptr) return;
  auto named = times_.find(std::string_view(record.name));
  if (named == times_.end()) named = times_.try_emplace(record.name).first;
  const auto& sides = record.grid_and_block;
  auto time = named->second.find(sides);
  if (time == named->second.end()) {
    if (distinct_times_ == kMostDistinctLaunches) return;
    ++distinct_times_;
    const KernelTime none{
        record.name, {sides[0], sides[1], sides[2]}, {sides[3], sides[4], sides[5]}};
    time = named->second.emplace(sides, none).first;
  }
  ++time->second.launches;
  time->second.nanoseconds += nanoseconds;
}

void KernelTimer::report_long_kernels(Journal& journal) {
  const std::lock_guard lock(mutex_);
  for (Report& report : std::exchange(long_kernels_, {})) journal.report(std::move(report));
}

void KernelTimer::collect(Journal& journal) {
  if (!records_ || !listening_) return;
  if (std::exchange(flush_due_, false)) {
    run_on_driver_thread(nullptr, [records = *records_] { records.flush(false); });
  }
  report_long_kernels(journal);
}

void KernelTimer::finish(Journal& journal) {
  const std::optional<cupti::KernelRecords> records = std::exchange(records_, {});
  if (!records || !listening_) return;
  records->turn(false);
  records->flush(true);
  report_long_kernels(journal);
  const std::lock_guard lock(mutex_);
  for (const auto& [name, shapes] : std::exchange(times_, {})) {
    for (const auto& [shape, time] : shapes) journal.add_event({.time = time});
  }
}

}  // namespace gpuprobe
