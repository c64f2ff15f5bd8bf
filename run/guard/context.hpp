#pragma once

#include <cuda.h>

#include <atomic>
#include <unordered_map>

#include "run/guard/arguments.hpp"
#include "run/ledger/launch_shape.hpp"
#include "run/ledger/memory_ledger.hpp"
#include "run/ledger/module_code.hpp"
#include "run/report/events.hpp"

namespace gpuprobe {

// Counts a context's launches, and so orders them against its synchronisations.
using Tick = std::uint64_t;

// What is counted when a launch of a known shape comes again.
struct KnownShape {
  Count* launches = nullptr;
  // The counters of its findings.
  std::vector<Count*> findings;
  bool unjudged = false;
  // The rules say that it is refused.
  bool refused = false;
  // The driver accepted it the first time.
  bool made = false;
};

// A kernel that has been launched. It outlives its handles, which come and go with their modules.
struct KnownKernel {
  // The image that this GPU runs, and the one that launches are judged by. They differ under --as.
  Kernel loaded;
  Kernel judged;
  const Profile* judged_on = nullptr;
  std::string library;
  bool compiled_at_run_time = false;
  // Read from the driver when a launch first needs it.
  std::optional<std::vector<ParameterPlace>> parameters;
  // Set if its module holds nothing that this GPU runs.
  std::optional<Finding> no_image;
  // 0 until the journal has it.
  Count number = 0;
  std::unordered_map<LaunchShape, KnownShape, LaunchShape::Hash> shapes;

  // Its latest launch, which any thread may set without the lock.
  std::atomic<Tick> tick = 0;
  std::atomic<CUstream> stream = nullptr;
  bool in_graph = false;
  // Its latest launch with a misaligned pointer, and with a null one after a failed allocation.
  Tick misaligned_tick = 0;
  Tick null_tick = 0;
  Count null_parameter = 0;

  // Whether cudaFuncSetAttribute can change the verdict on such a launch.
  bool depends_on_attributes(const LaunchShape& shape) const {
    return shape.dynamic_shared > 0 || shape.cluster.x > 0 || loaded.cluster;
  }
  // Short enough to print.
  std::string title() const;
  Report report(Finding finding) const;
};

// A kernel handle, as one context resolves it.
struct Function {
  KnownKernel* kernel = nullptr;
  // A CUfunction or CUkernel. Null when the driver cannot load it.
  void* handle = nullptr;
  // Null when the guard did not see the module being loaded.
  ModuleCode* code = nullptr;
  // Its attributes as the driver last gave them, and the value of Guard::attributes_set then.
  Count attributes_set = -1;
  Bytes opt_in = -1;
  bool non_portable_cluster = false;
};

struct FailedAllocation {
  std::string call;
  Bytes bytes;
  Tick tick;
  // One at least as large has succeeded since.
  bool made_up_for = false;
};

// What the guard knows of one CUDA context. Not thread-safe, except where it says so.
class Context {
 public:
  Context(CUcontext handle, std::uint32_t id, Profile gpu, std::optional<Profile> as);
  Context(const Context&) = delete;

  const CUcontext handle;
  const std::uint32_t id;
  const Profile gpu;
  const std::optional<Profile> as;

  // Reads the handle when it is new. With a null handle, `name` alone finds the kernel.
  Function& function(void* handle, const char* name, const ModuleIndex& index,
                     std::vector<Report>& reports);
  void forget_handles() { functions_.clear(); }

  // Thread-safe. Launches from several threads may get their ticks in any order, but each tick is
  // later than the last synchronisation.
  void launched(KnownKernel& kernel, CUstream stream) {
    kernel.tick.store(next_tick(), std::memory_order_relaxed);
    kernel.stream.store(stream, std::memory_order_relaxed);
  }
  Tick now() const {
    return std::max(now_.load(std::memory_order_relaxed),
                    last_wait_.load(std::memory_order_relaxed));
  }
  void graph_launched(CUstream stream);
  void synchronised();
  void synchronised(CUstream stream);
  // Whether a launch of the kernel may have been running at or after this tick.
  bool in_flight(const KnownKernel& kernel, Tick tick) const;
  // The kernels that may be running, latest first.
  std::vector<const KnownKernel*> kernels_in_flight() const;

  std::optional<FailedAllocation> failed_allocation;
  MemoryLedger memory;
  // Under --as: the worst that the card has made of that memory.
  Verdict worst_memory_verdict = Verdict::kOk;
  // It has allocated since the program asked how much memory there is.
  bool allocated_after_asking = false;
  // The program, or --repair, has chosen the stack's size.
  bool stack_limit_set = false;
  // A kernel has faulted, and every later call fails for that reason.
  bool faulted = false;

 private:
  Tick next_tick() {
    const Tick tick = now() + 1;
    now_.store(tick, std::memory_order_relaxed);
    return tick;
  }
  void choose_judge(KnownKernel& known, ModuleCode* code, std::vector<Report>& reports) const;

  std::unordered_map<void*, Function> functions_;
  // By name and resources.
  std::map<std::string, KnownKernel> kernels_;
  std::atomic<Tick> now_ = 0;
  // When the context or any stream was last synchronised.
  std::atomic<Tick> last_wait_ = 0;
  Tick synchronised_ = 0;
  std::unordered_map<CUstream, Tick> streams_synchronised_;
  Tick graph_tick_ = 0;
  CUstream graph_stream_ = nullptr;
};

}  // namespace gpuprobe
