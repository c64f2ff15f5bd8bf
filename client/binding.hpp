#pragma once

#include <atomic>
#include <gpuprobe/launch.hpp>
#include <gpuprobe/types/check.hpp>
#include <list>
#include <memory>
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
  // Opts into this much dynamic shared memory, unless the function's context is gone.
  Result<> opt_in(Bytes dynamic_shared) const;
  Result<> reserve_shared(Bytes bytes);

  // Whether the handle still means this kernel in this thread's context. The driver reuses the
  // addresses of contexts that were reset and of modules that were unloaded.
  bool is_current(const gpuprobe_function& origin) const;

  const Kernel& kernel() const { return kernel_; }
  const Profile& gpu() const { return gpu_; }
  std::string store() const;
  const detail::FastPath& fast_path() const { return fast_; }

 private:
  bool is_same_kernel(const gpuprobe_function& origin) const;
  void plan_with(std::span<const Choice> choices);
  Error wrong_context() const;
  // Whether the program has set other cluster dimensions since the kernel was bound.
  bool cluster_changed() const;
  Result<> fit_to_context(const Planner& planner, const Problem& problem, Plan& plan) const;

  // Defined in binding_check.cpp. A plain launch has no dynamic shared memory or cluster, and is
  // not cooperative. Those are judged in advance, for each number of warps.
  void judge_plain_launches();
  // 0 unless the launch is plain and known to pass.
  Count plain_blocks_per_sm(const Proposal& launch) const;
  std::optional<Bytes> memory_for_stack() const;
  Profile gpu_with_free(std::optional<Bytes> memory) const;
  CheckResult check_with_driver(const Profile& gpu, Launch launch) const;

  const void* host_function_ = nullptr;
  std::optional<Count> runtime_version_;
  CUfunction function_ = nullptr;
  Owner owner_;
  CUcontext context_ = nullptr;
  unsigned long long context_id_ = 0;
  Profile gpu_;
  Kernel kernel_;
  // The memory that was free for the kernel's stack, if the context had yet to reserve it.
  std::optional<Bytes> stack_memory_;
  // Reading the cluster dimensions is slow, so is_current() does it only after this is set.
  mutable std::atomic<bool> recheck_cluster_ = false;
  // Written through std::atomic_ref.
  mutable detail::FastPath fast_;
  std::atomic<const Result<Planner>*> planner_ = nullptr;
  // Indexed by the warps in a block.
  std::array<Count, kMaxThreadsPerBlock / kWarpSize + 1> plain_blocks_per_sm_{};

  mutable std::mutex mutex_;
  // Planners that a refresh replaced are kept, so that readers need no lock.
  std::list<Result<Planner>> planners_;
  // As JSON, to tell whether a refresh changed anything.
  std::string choices_;
  std::string store_;
};

// The function that a reference stands for in this thread's context.
Result<CUfunction> function_of(const KernelRef& kernel);

// The CUkernel and device that attributes of the function are set on.
Owner owner_of(const KernelRef& kernel, CUfunction function, const Profile& gpu);

// A verdict of unknown, for a launch that could not be looked at.
LaunchVerdict unknown_because(const Error& error);

}  // namespace gpuprobe
