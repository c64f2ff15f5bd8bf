#pragma once

#include <gpuprobe/types/check.hpp>

#include "core/base/numbers.hpp"

// The one account of a program's memory: its context, live allocations, module globals, the device
// heap and the reserve for the largest stack. It is cheap enough to use on every launch.
// Source: tests/fixtures/h100/memory.tsv.
namespace gpuprobe {

// The driver hands out memory in pages of this size. Allocations of up to half a page share pages.
constexpr Bytes kMemoryPage = 2 * kMiB;
constexpr Bytes kAllocationAlignment = 512;
// The pool behind cudaMallocAsync grows in steps of this size.
constexpr Bytes kPoolStep = 32 * kMiB;
// The driver fails to use the last pages that it calls free. An H100 left up to 6.2 MiB.
constexpr Bytes kUnusableMemory = 8 * kMiB;
constexpr Bytes kDefaultHeap = 8 * kMiB;

// A new context has already reserved a stack of this size.
constexpr Bytes kDefaultStack = kKiB;
// The driver rounds each thread's stack up to the first, and adds the second.
constexpr Bytes kStackAlignment = 16;
constexpr Bytes kStackPadding = 576;
// The documents allow 512 KiB. An H100 refuses that, and takes 1 KiB less.
constexpr Bytes kRefusedStack = 512 * kKiB;
constexpr Bytes kLargestStack = kRefusedStack - kKiB;

// The resident threads of the card that was measured.
constexpr Threads kH100Threads = 132 * 2048;

// An attribute that goes with `free_memory`: cudaLimitStackSize when that was read. The reserve for
// a stack of that size is already paid for.
constexpr const char* kStackLimitAttribute = "stack_limit";

// The entry of `unchecked` for a question that says nothing of what the program allocates.
constexpr const char* kAllocationsNotGiven = "the program's global memory";

// What cudaMalloc or a __device__ variable of this size takes.
constexpr Bytes allocation_size(Bytes bytes) {
  return round_up(bytes, bytes > kMemoryPage / 2 ? kMemoryPage : kAllocationAlignment);
}

// These keep a program's account as it runs. `bytes` is the size that the program asked for.
void add_allocation(ProgramMemory& memory, Bytes bytes);
void remove_allocation(ProgramMemory& memory, Bytes bytes);
// For a total whose parts are not known. They take whole pages at least.
constexpr void add_allocations(ProgramMemory& memory, Bytes total) {
  memory.allocated = saturating_add(memory.allocated, round_up(total, kMemoryPage));
}
constexpr void raise_stack(ProgramMemory& memory, Bytes stack) {
  if (stack > memory.stack.value_or(kDefaultStack)) memory.stack = stack;
}
// The stack's reserve grows to the largest kernel that was launched, and stays until the program
// sets cudaLimitStackSize. The caller adds `kernel.module_globals`, once for each module.
void add_launch(ProgramMemory& memory, const Kernel& kernel);

// What the program holds once this launch is made.
ProgramMemory memory_during(const Kernel& kernel, const Launch& launch);

// One GPU's side of the account. Make it once for a GPU; it does not refer to the profile.
class GpuMemory {
 public:
  explicit GpuMemory(const Profile& gpu);

  // What a new context takes, its default stack included.
  Range context() const { return context_; }
  // What is left for the program: `free_memory` if that is known, or else all but the context.
  const std::optional<Range>& available() const { return available_; }
  // The threads that can be resident at once, each of which gets a stack.
  const std::optional<Range>& resident_threads() const { return resident_threads_; }

  // What a stack of this size takes on top of the context. It is negative for a smaller stack than
  // the context has paid for. The driver frees the old reserve before it takes the new one.
  Range stack_reserve(Bytes stack) const;
  // The most that printf and malloc take, beside the heap itself.
  Bytes device_library(const ProgramMemory& memory) const;
  // What the program surely takes of available(), and what it may take. The high end is kUnbounded
  // if the stack's reserve is unknown.
  Range needed(const ProgramMemory& memory) const;
  // What could be allocated in place of the program's allocations, beside all else that it holds:
  // surely, and at most. Both ends are 0 where nothing is left, or available() is unknown.
  Range allocatable(ProgramMemory memory) const;

  // kOk if the high end of the need is within the low end of what is available, kFails if the low
  // end is over the high end, and otherwise kUnknown.
  Verdict fits(Range needed) const;
  Verdict fits(const ProgramMemory& memory) const { return fits(needed(memory)); }

 private:
  std::optional<Range> resident_threads_;
  Range context_;
  std::optional<Range> available_;
  Bytes paid_stack_ = kDefaultStack;
};

}  // namespace gpuprobe
