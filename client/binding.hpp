#pragma once

#include <atomic>
#include <gpuprobe/launch.hpp>
#include <list>
#include <mutex>

#include "core/suggest/planner.hpp"
#include "cuda/function.hpp"

namespace gpuprobe {

// The state behind a BoundKernel. Thread-safe.
class Binding {
 public:
  static Result<std::shared_ptr<Binding>> make(const KernelRef& kernel);

  Result<LaunchConfig> configure(const Workload& work) const;
  LaunchVerdict check(const Proposal& proposal) const;
  Result<> refresh();
  // Opts into this much, unless the function's context is gone.
  Result<> make_room(Bytes dynamic_shared) const;

  // Whether the handle still means this kernel in this thread's context. The driver reuses the
  // addresses of contexts that were reset and of modules that were unloaded.
  bool is_current(const gpuprobe_function& origin) const;

  const Kernel& kernel() const { return kernel_; }
  const Profile& gpu() const { return gpu_; }
  std::string store() const;
  const std::atomic<const Shortcuts*>& shortcuts() const { return shortcuts_; }

 private:
  void adopt(std::span<const Choice> choices);
  void find_plain_launches();
  // 0 unless the launch is one of those.
  Count plain_blocks_per_sm(const Proposal& launch) const;
  Error stale() const;

  const void* host_function_ = nullptr;
  std::optional<Count> runtime_version_;
  CUfunction function_ = nullptr;
  CUcontext context_ = nullptr;
  unsigned long long context_id_ = 0;
  Profile gpu_;
  Kernel kernel_;
  std::atomic<const Result<Planner>*> planner_ = nullptr;
  std::atomic<const Shortcuts*> shortcuts_ = nullptr;
  // By warps in a block.
  std::array<Count, kMaxThreadsPerBlock / kWarpSize + 1> plain_blocks_per_sm_{};

  mutable std::mutex mutex_;
  // The replaced ones stay, so that readers need no lock.
  std::list<Result<Planner>> planners_;
  std::string choices_;
  std::string store_;
};

// The function that a reference stands for in this thread's context.
Result<CUfunction> function_of(const KernelRef& kernel);

// A verdict of unknown, for a launch that could not be looked at.
LaunchVerdict unknown_because(const Error& error);

}  // namespace gpuprobe
