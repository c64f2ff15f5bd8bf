#pragma once

#include <array>

#include "run/guard/arguments.hpp"
#include "run/guard/context.hpp"

namespace gpuprobe {

// A launch or graph node, whichever call made it.
struct LaunchCall {
  // A CUfunction or CUkernel. Null when the runtime refused the launch before it had one.
  void* handle = nullptr;
  LaunchShape shape;
  CUstream stream = nullptr;
  Arguments arguments;
  bool graph_node = false;
  // The node, if the call changes one that exists.
  const void* changed_node = nullptr;
  // The client library is only trying what the driver takes.
  bool trial = false;
};

// One thread's recent launches that had no findings. Nearly every launch repeats one of them, and
// is then counted with no lock and no lookup, which is what keeps the guard cheap.
class Repeats {
 public:
  // A repeat adds to `counter`, and to `unjudged` unless that is null.
  void remember(const LaunchCall& launch, Context& context, KnownKernel& kernel, Count& counter,
                Count* unjudged);

  // Counts the launch and returns its counter, if it is a repeat and its pointers are aligned.
  Count* count(const LaunchCall& launch, std::uint32_t context_id);

  // For every thread: a handle may now mean another kernel, or launches need a closer look.
  static void forget_all();
  // For every thread: a function's attributes have changed.
  static void forget_opt_ins();

 private:
  struct Entry {
    void* handle = nullptr;
    std::uint32_t context_id = 0;
    bool uses_attributes = false;
    std::uint64_t generation = 0;
    Context* context = nullptr;
    KnownKernel* kernel = nullptr;
    Count* counter = nullptr;
    Count* unjudged = nullptr;
    LaunchShape shape;
  };

  Entry& entry_for(const LaunchCall& launch);

  std::array<Entry, 256> entries_;
};

// Adds to a counter that Repeats may be adding to as well, and returns its earlier value.
inline Count add_to(Count& counter, Count amount = 1) {
  return __atomic_fetch_add(&counter, amount, __ATOMIC_RELAXED);
}

}  // namespace gpuprobe
