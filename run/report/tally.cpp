#include "run/report/tally.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "io/json.hpp"

namespace gpuprobe {
namespace {

// The counters lie in the program's memory, where a stray write can leave any number.
void add_to(Count& total, Count more) { total = saturating_add(total, more); }

}  // namespace

void Tally::add_launch(Process& process, GuardEvent event) {
  const Kernel& kernel = process.kernels[event.kernel_number];
  Launch& launch = event.launch.value().launch;
  launch.kernel = kernel.name;
  const std::optional<ProgramMemory> memory = std::exchange(launch.memory, {});
  std::optional<SeenOn> seen_on = std::exchange(launch.seen_on, {});
  const std::string key = hash_of(cat(to_json(event.launch.value(), JsonStyle::kBrief), kernel.id,
                                      kernel.registers.value_or(0)));
  const auto [at, is_new] = launch_by_key_.emplace(key, launches_.size());
  process.launches[event.counter] = at->second;
  if (is_new) launches_.push_back({std::move(event.launch).value(), &kernel, memory, seen_on});
  // One process that made the launch without asking about its GPU makes it on any card.
  std::optional<SeenOn>& known = launches_[at->second].seen_on;
  if (known && seen_on && seen_on->adapted.empty()) known = std::move(seen_on);
}

void Tally::add_peak(const ProgramMemory& peak) {
  if (std::ranges::any_of(peaks_, [&](const auto& known) { return covers(known, peak); })) return;
  std::erase_if(peaks_, [&](const auto& known) { return covers(peak, known); });
  peaks_.push_back(peak);
}

std::vector<KernelTime> Tally::times() const {
  std::vector<KernelTime> times;
  for (const auto& [key, time] : times_) times.push_back(time);
  return times;
}

const Report* Tally::add(GuardEvent event) {
  Process& process = processes_[event.process];
  if (event.kernel) {
    process.kernels.emplace(event.kernel_number, *std::move(event.kernel));
  } else if (event.launch) {
    add_launch(process, std::move(event));
  } else if (event.report) {
    const auto [at, is_new] = report_by_key_.emplace(event.report->key(), reports_.size());
    process.reports[event.counter] = at->second;
    if (is_new) return &reports_.emplace_back(*std::move(event.report));
  } else if (event.peak) {
    process.peaks[event.counter] = *event.peak;
  } else if (event.time) {
    const KernelTime none{event.time->kernel, event.time->grid, event.time->block};
    KernelTime& total = times_.emplace(to_json(none, JsonStyle::kBrief), none).first->second;
    add_to(total.launches, event.time->launches);
    add_to(total.nanoseconds, event.time->nanoseconds);
  } else if (event.allocated_before_asking) {
    allocated_before_asking_ = std::max(allocated_before_asking_, event.allocated_before_asking);
  } else if (event.undecided) {
    add_once(undecided_, *std::move(event.undecided));
  } else if (event.unguarded) {
    add_once(not_guarded_, *std::move(event.unguarded));
  } else if (!event.note) {
    process.guarded = true;
  }
  return nullptr;
}

RunSummary Tally::count(const CountersOf& counters_of) {
  RunSummary summary{.findings = reports_, .not_guarded = not_guarded_, .undecided = undecided_};
  for (Distinct& distinct : launches_) distinct.seen.count = 0;

  for (const auto& [name, process] : processes_) {
    if (!process.guarded) continue;
    const std::vector<Count> counters = counters_of(name);
    const auto value = [&](Count i) {
      return i >= 0 && i < std::ssize(counters) ? std::max<Count>(counters[i], 0) : 0;
    };
    ++summary.processes;
    add_to(summary.unrecorded, value(kLaunchesUnrecorded));
    add_to(summary.unjudged, value(kLaunchesUnjudged));
    for (const auto& [counter, i] : process.reports)
      add_to(summary.findings[i].count, value(counter));
    for (const auto& [counter, i] : process.launches) {
      add_to(launches_[i].seen.count, value(counter));
      add_to(summary.launches, value(counter));
    }
    for (const auto& [first, reserves] : process.peaks) {
      std::array<Count, kCountersOfPeak> amounts{};
      for (Count i = 0; i < kCountersOfPeak; ++i) amounts[i] = value(saturating_add(first, i));
      const ProgramMemory peak = read_peak(amounts, reserves);
      summary.peak_allocated = std::max(summary.peak_allocated, held_bytes(peak).high);
      add_peak(peak);
    }
  }
  add_to(summary.launches, summary.unrecorded);
  return summary;
}

}  // namespace gpuprobe
