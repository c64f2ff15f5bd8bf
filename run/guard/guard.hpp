#pragma once

#include "core/rules/memory_account.hpp"
#include "run/guard/context.hpp"
#include "run/guard/cupti/abi.hpp"
#include "run/guard/kernel_attributes.hpp"
#include "run/guard/kernel_timer.hpp"
#include "run/guard/questions.hpp"
#include "run/guard/repeats.hpp"
#include "run/report/journal.hpp"

namespace gpuprobe {

// What one thread's present call needs between its entry and its exit.
struct CallState {
  // The runtime function that the thread is in, if any.
  const char* runtime_function = nullptr;
  // That function has reached the driver's launch, or its failure has been reported.
  bool launch_seen = false;
  bool failure_reported = false;

  // The launch under way. Of a repeat, only the counter is set.
  Count* repeated = nullptr;

  std::shared_ptr<Context> context;
  KnownKernel* kernel = nullptr;
  const ModuleCode* code = nullptr;
  LaunchCall launch;
  // Its shape is known, and has counted it.
  bool counted = false;
  // The kernel's latest launch, should this one be refused.
  Tick earlier_tick = 0;
  // Its verdict, unless it has been made before.
  std::optional<CheckResult> verdict;
  std::optional<Finding> repair;
  bool timed = false;

  // The kernel that the driver last had no image for. The runtime does not name it.
  std::string unloadable;
  // The latest graph node was a trial of the client library's, which may set an attribute on it.
  bool after_trial = false;
  RuntimeStart runtime_start;
  Repeats repeats;

  // Whether there is nothing more to do if the launch succeeds.
  bool settled() const { return !verdict && !timed; }
};

// All that the guard knows of its process. Not thread-safe.
struct Guard {
  const GuardSettings settings;
  Journal journal;
  // Under --as.
  const std::optional<GpuMemory> card_memory =
      settings.as ? std::optional(GpuMemory(*settings.as)) : std::nullopt;
  ModuleIndex code;
  // By module and mangled name.
  std::unordered_map<const ModuleCode*, std::map<std::string, KernelAttributes, std::less<>>>
      attributes;
  // How often a function's attribute has changed.
  Count attributes_set = 0;
  // Whether the program has given any graph node a launch attribute that the rules look at.
  bool has_node_attributes = false;
  // Stream captures under way, during which many calls are forbidden.
  Count captures = 0;
  // Of the memory pools that the program has made.
  std::unordered_map<void*, CUmemLocation> pool_locations;
  std::unordered_map<CUcontext, std::shared_ptr<Context>> contexts;
  // Under --as: the GPUs as they really are. Each is read when it is first asked about.
  std::map<CUdevice, Profile> real_devices;
  // Thread-safe.
  AskedTopics asked;
  KernelTimer timer;

  // Null when the call has no context that can be read.
  const std::shared_ptr<Context>& context_of(const cupti::Call& call);
  // Null when it cannot be read.
  const Profile* real_device(CUdevice device);
  // Null unless the guard saw the program get this handle, and so has seen every value set on it.
  KernelAttributes* attributes_of(const void* handle);
  void attribute_changed();
  Function& function(Context& context, void* handle, const char* name);
};

}  // namespace gpuprobe
