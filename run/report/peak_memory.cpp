#include "run/report/peak_memory.hpp"

#include <algorithm>

#include "core/rules/memory_account.hpp"

namespace gpuprobe {
namespace {

enum PeakCounter { kPeakAllocated, kPeakSmall, kPeakGlobals, kPeakHeld };

auto reserves_of(const ProgramMemory& memory) {
  return std::array<Count, 4>{memory.stack.value_or(kDefaultStack),
                              memory.heap.value_or(kDefaultHeap), memory.calls_printf,
                              memory.calls_malloc};
}

}  // namespace

Range held_bytes(const ProgramMemory& memory) {
  const Bytes needed = saturating_add(saturating_add(memory.allocated, memory.small_allocations),
                                      memory.module_globals);
  return {needed, saturating_add(needed, memory.reclaimable)};
}

bool same_reserves(const ProgramMemory& a, const ProgramMemory& b) {
  return reserves_of(a) == reserves_of(b);
}

bool covers(const ProgramMemory& a, const ProgramMemory& b) {
  return held_bytes(a).low >= held_bytes(b).low && held_bytes(a).high >= held_bytes(b).high &&
         std::ranges::equal(reserves_of(a), reserves_of(b), std::greater_equal{});
}

void raise_peak(PeakCounters peak, const ProgramMemory& memory) {
  const Range held = held_bytes(memory);
  peak[kPeakHeld] = std::max(peak[kPeakHeld], held.high);
  if (held.low <= held_bytes(read_peak(peak, {})).low) return;
  peak[kPeakAllocated] = memory.allocated;
  peak[kPeakSmall] = memory.small_allocations;
  peak[kPeakGlobals] = memory.module_globals;
}

ProgramMemory read_peak(std::span<const Count, kCountersOfPeak> peak, ProgramMemory reserves) {
  reserves.allocated = peak[kPeakAllocated];
  reserves.small_allocations = peak[kPeakSmall];
  reserves.module_globals = peak[kPeakGlobals];
  reserves.reclaimable = std::max<Bytes>(0, peak[kPeakHeld] - held_bytes(reserves).low);
  return reserves;
}

}  // namespace gpuprobe
