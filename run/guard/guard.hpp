#pragma once

#include "run/guard/context.hpp"
#include "run/guard/cupti/abi.hpp"
#include "run/guard/repeats.hpp"
#include "run/guard/stopwatch.hpp"
#include "run/report/journal.hpp"

namespace gpuprobe {

// A context's state, and the launches that are being timed in it.
struct Watched {
  Context context;
  Stopwatch stopwatch;
};

// What one thread's present call needs between its entry and its exit.
struct CallState {
  // The runtime function that the thread is in, if any.
  const char* runtime_function = nullptr;
  // That function has reached the driver's launch, or its failure has been reported.
  bool launch_seen = false;
  bool failure_reported = false;

  // The launch under way. Of a repeat, only the counter is set.
  Count* repeated = nullptr;

  std::shared_ptr<Watched> watched;
  KnownKernel* kernel = nullptr;
  LaunchCall launch;
  // Its shape is known, and has counted it.
  bool counted = false;
  // The kernel's latest launch, should this one be refused.
  Tick earlier_tick = 0;
  // Its verdict, unless it has been made before.
  std::optional<CheckResult> verdict;
  std::optional<Finding> repair;
  std::optional<Stopwatch::Lap> lap;

  // The kernel that the driver last had no image for. The runtime does not name it.
  std::string unloadable;
  Repeats repeats;

  // A launch that succeeds needs nothing more.
  bool settled() const { return !verdict && !lap; }
};

// All that the guard knows of its process. Not thread-safe.
struct Guard {
  const GuardSettings settings;
  Journal journal;
  ModuleIndex code;
  // How often the program has set a function's attribute.
  Count attributes_set = 0;
  // Stream captures under way, during which many calls are forbidden.
  Count captures = 0;
  std::unordered_map<CUcontext, std::shared_ptr<Watched>> contexts;

  // The call's context, or null when it has none that can be read.
  const std::shared_ptr<Watched>& watch(const cupti::Call& call);
  void attribute_changed();
  Function& function(Context& context, void* handle, const char* name);
};

}  // namespace gpuprobe
