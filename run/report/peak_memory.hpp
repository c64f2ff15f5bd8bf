#pragma once

#include <gpuprobe/types/check.hpp>
#include <span>

// A program's most demanding moment depends on the card, because a stack's reserve does. So a
// process keeps one peak for each state of its reserves: its stack, its heap, printf and malloc.
namespace gpuprobe {

// Allocations and module globals: the bytes that are surely needed, and those that are held.
Range held_bytes(const ProgramMemory& memory);

bool same_reserves(const ProgramMemory& a, const ProgramMemory& b);

// Whether `a` needs at least as much as `b` on every card.
bool covers(const ProgramMemory& a, const ProgramMemory& b);

// A peak's amounts live in this many of the process's counters, so that a crash loses none.
constexpr Count kCountersOfPeak = 4;
using PeakCounters = std::span<Count, kCountersOfPeak>;
void raise_peak(PeakCounters peak, const ProgramMemory& memory);
// `reserves` with the peak's amounts.
ProgramMemory read_peak(std::span<const Count, kCountersOfPeak> peak, ProgramMemory reserves);

}  // namespace gpuprobe
