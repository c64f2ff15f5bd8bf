#include "core/rules/memory_account.hpp"

#include <algorithm>

#include "core/device/facts.hpp"
#include "core/device/ranges.hpp"

namespace gpuprobe {
namespace {

// The card that was measured.
constexpr ComputeCapability kH100{9, 0};
// With its default stack's reserve, an H100's context takes 526.8 MiB.
constexpr Bytes kH100ContextWithoutStack = 113 * kMiB;
// An estimate for other cards and drivers, generous because it must not call a program safe
// wrongly.
constexpr Bytes kLargestContextWithoutStack = 384 * kMiB;
// What printf takes on an H100, and what malloc does, which includes printf. The driver adds it to
// each thread's local memory, so a larger card needs more.
constexpr Bytes kH100Printf = 62 * kMiB;
constexpr Bytes kH100Malloc = 140 * kMiB;

// Calls `change` with each total that an allocation counts in, and its share of that total.
template <class Change>
void count_allocation(ProgramMemory& memory, Bytes bytes, Change change) {
  if (bytes <= kMemoryPage / 2) return change(memory.small_allocations, allocation_size(bytes));
  if (bytes > kMemoryPage) return change(memory.allocated, allocation_size(bytes));
  // It takes a page of its own, but small allocations can use the rest of that page.
  const Bytes used = round_up(bytes, kAllocationAlignment);
  change(memory.allocated, used);
  change(memory.reclaimable, kMemoryPage - used);
}

Bytes whole_reserve(Bytes stack, Threads threads) {
  const Bytes padded = saturating_add(round_up(stack, kStackAlignment), kStackPadding);
  return round_up(saturating_multiply(padded, threads), kMemoryPage);
}

// As saturating_add, where `change` may be negative.
Bytes changed_by(Bytes total, Bytes change) {
  return change >= 0 ? saturating_add(total, change) : total + change;
}

std::optional<Range> resident_threads_of(const Profile& gpu) {
  const std::optional<Range> own = multiprocessors_of(gpu);
  if (!own || !gpu.max_threads_per_multiprocessor) return std::nullopt;
  // A green context has a share of the multiprocessors, and still reserves for all of them.
  const auto whole = gpu.attributes.find(kWholeDeviceMultiprocessors);
  const Count all = whole == gpu.attributes.end() ? 0 : whole->second;
  const Threads each = *gpu.max_threads_per_multiprocessor;
  return Range{saturating_multiply(std::max(own->low, all), each),
               saturating_multiply(std::max(own->high, all), each)};
}

Threads most_threads(const std::optional<Range>& threads) {
  constexpr Threads kMoreThanAnyCard = 192 * 2048;
  return threads ? threads->high : kMoreThanAnyCard;
}

// Only the H100's context was measured. On another card, it surely holds the default stacks.
Range context_of(const Profile& gpu, const std::optional<Range>& threads) {
  const Bytes reserve = whole_reserve(kDefaultStack, most_threads(threads));
  if (gpu.compute_capability == kH100 && threads == Range{kH100Threads, kH100Threads}) {
    return {reserve + kH100ContextWithoutStack - kMiB, reserve + kH100ContextWithoutStack};
  }
  return {saturating_multiply(kDefaultStack, threads ? threads->low : 0),
          saturating_add(reserve, kLargestContextWithoutStack)};
}

}  // namespace

void add_allocation(ProgramMemory& memory, Bytes bytes) {
  count_allocation(memory, bytes,
                   [](Bytes& total, Bytes share) { total = saturating_add(total, share); });
}

void remove_allocation(ProgramMemory& memory, Bytes bytes) {
  count_allocation(memory, bytes,
                   [](Bytes& total, Bytes share) { total = std::max<Bytes>(0, total - share); });
}

void add_launch(ProgramMemory& memory, const Kernel& kernel) {
  raise_stack(memory, kernel.stack.value_or(0));
  memory.calls_printf |= kernel.calls_printf;
  memory.calls_malloc |= kernel.calls_malloc;
}

ProgramMemory memory_during(const Kernel& kernel, const Launch& launch) {
  ProgramMemory memory = launch.memory.value_or(ProgramMemory{});
  add_allocations(memory, launch.global_memory.value_or(0));
  // A program's account already has this kernel's module.
  memory.module_globals = std::max(memory.module_globals, kernel.module_globals);
  add_launch(memory, kernel);
  return memory;
}

GpuMemory::GpuMemory(const Profile& gpu)
    : resident_threads_(resident_threads_of(gpu)), context_(context_of(gpu, resident_threads_)) {
  if (gpu.free_memory) {
    available_ = Range{*gpu.free_memory, *gpu.free_memory};
    const auto limit = gpu.attributes.find(kStackLimitAttribute);
    if (limit != gpu.attributes.end()) {
      paid_stack_ = std::clamp<Bytes>(limit->second, 0, kRefusedStack);
    }
  } else if (const std::optional<Range> total = memory_of(gpu)) {
    available_ = Range{std::max<Bytes>(0, total->low - context_.high),
                       std::max<Bytes>(0, total->high - context_.low)};
  }
}

Range GpuMemory::stack_reserve(Bytes stack) const {
  if (!resident_threads_) return {0, stack > paid_stack_ ? kUnbounded : 0};
  const auto [low, high] = std::minmax({whole_reserve(stack, resident_threads_->low) -
                                            whole_reserve(paid_stack_, resident_threads_->low),
                                        whole_reserve(stack, resident_threads_->high) -
                                            whole_reserve(paid_stack_, resident_threads_->high)});
  return {low, high};
}

Bytes GpuMemory::device_library(const ProgramMemory& memory) const {
  const Bytes on_h100 = memory.calls_malloc ? kH100Malloc : memory.calls_printf ? kH100Printf : 0;
  const Threads threads = std::max(kH100Threads, most_threads(resident_threads_));
  return divide_up(saturating_multiply(on_h100, threads), kH100Threads);
}

Range GpuMemory::needed(const ProgramMemory& memory) const {
  const Bytes heap = memory.calls_malloc ? memory.heap.value_or(kDefaultHeap) : 0;
  const Bytes fixed = saturating_add(memory.allocated, heap);
  const Bytes packed = saturating_add(memory.small_allocations, memory.module_globals);
  // At worst a third of each shared page stays empty.
  const Bytes loose = saturating_add(packed, memory.small_allocations / 2);
  Range need{saturating_add(fixed, packed), saturating_add(fixed, round_up(loose, kMemoryPage))};
  need.high = saturating_add(need.high, saturating_add(memory.reclaimable, device_library(memory)));
  // No launch lowers a limit that is already in force.
  const Bytes stack =
      std::max(memory.stack.value_or(kDefaultStack), paid_stack_ > kDefaultStack ? paid_stack_ : 0);
  if (stack != paid_stack_) {
    const Range reserve = stack_reserve(stack);
    need.low = changed_by(need.low, reserve.low);
    // A stack limit that was lowered late gives nothing to the allocations that came before.
    need.high = saturating_add(need.high, std::max<Bytes>(0, reserve.high));
  }
  return {need.low, need.high == 0 ? 0 : saturating_add(need.high, kUnusableMemory)};
}

Range GpuMemory::allocatable(ProgramMemory memory) const {
  if (!available_) return {};
  // One page stands for the allocations, so that the unusable pages are counted.
  memory.allocated = kMemoryPage;
  memory.small_allocations = memory.reclaimable = 0;
  const Range need = needed(memory);
  const auto left = [](Bytes available, Bytes taken) {
    if (taken > available) return Bytes{0};
    return saturating_add(round_down(available - taken, kMemoryPage), kMemoryPage);
  };
  return {left(available_->low, need.high), left(available_->high, need.low)};
}

Verdict GpuMemory::fits(Range needed) const {
  if (needed.high == 0) return Verdict::kOk;
  if (!available_) return Verdict::kUnknown;
  if (needed.low > available_->high) return Verdict::kFails;
  return needed.high <= available_->low ? Verdict::kOk : Verdict::kUnknown;
}

}  // namespace gpuprobe
