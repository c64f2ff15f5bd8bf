#include "run/report/tally.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "io/json.hpp"

namespace gpuprobe {

const Report* Tally::add(GuardEvent event) {
  Process& process = processes_[event.process];
  if (event.kernel) {
    process.kernels.emplace(event.kernel_number, *std::move(event.kernel));
  } else if (event.launch) {
    const Kernel& kernel = process.kernels[event.kernel_number];
    event.launch->launch.kernel = kernel.name;
    const std::string key = hash_of(
        cat(to_json(*event.launch, JsonStyle::kBrief), kernel.id, kernel.registers.value_or(0)));
    const auto [at, is_new] = launch_by_key_.emplace(key, launches_.size());
    if (is_new) launches_.push_back({*std::move(event.launch), &kernel});
    process.launches[event.counter] = at->second;
  } else if (event.report) {
    const auto [at, is_new] = report_by_key_.emplace(event.report->key(), reports_.size());
    process.reports[event.counter] = at->second;
    if (is_new) return &reports_.emplace_back(*std::move(event.report));
  } else if (!event.unguarded) {
    process.guarded = true;
  } else if (std::ranges::count(not_guarded_, *event.unguarded) == 0) {
    not_guarded_.push_back(*std::move(event.unguarded));
  }
  return nullptr;
}

RunSummary Tally::count(const CountersOf& counters_of) {
  RunSummary summary{.findings = reports_, .not_guarded = not_guarded_};
  for (Distinct& distinct : launches_) distinct.seen.count = 0;

  for (const auto& [name, process] : processes_) {
    if (!process.guarded) continue;
    const std::vector<Count> counters = counters_of(name);
    const auto value = [&](Count i) {
      return i >= 0 && i < std::ssize(counters) ? counters[i] : 0;
    };
    ++summary.processes;
    summary.unrecorded += value(kLaunchesUnrecorded);
    summary.unjudged += value(kLaunchesUnjudged);
    for (const auto& [counter, i] : process.reports) summary.findings[i].count += value(counter);
    for (const auto& [counter, i] : process.launches) {
      launches_[i].seen.count += value(counter);
      summary.launches += value(counter);
    }
  }
  summary.launches += summary.unrecorded;
  return summary;
}

}  // namespace gpuprobe
