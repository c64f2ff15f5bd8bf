#include "cli/run/keep.hpp"

#include <algorithm>
#include <utility>

#include "io/launch_lines.hpp"

namespace gpuprobe {

namespace {

// The name on a line that holds a peak of memory and no launch.
constexpr const char* kMemoryLine = "(memory)";

// A program that asked how much memory there is may allocate less on a smaller card.
ProgramMemory on_any_card(ProgramMemory memory, const Tally& tally) {
  Bytes certain = tally.allocated_before_asking().value_or(kUnbounded);
  for (Bytes* amount : {&memory.allocated, &memory.small_allocations}) {
    const Bytes kept = std::min(*amount, certain);
    memory.reclaimable += std::exchange(*amount, kept) - kept;
    certain -= kept;
  }
  return memory;
}

}  // namespace

std::string launch_lines(const GuardedRun& run) {
  const Tally& tally = run.tally;
  std::string lines;
  for (const auto& [seen, kernel, memory, seen_on] : tally.launches()) {
    LaunchLine line{
        .launch = seen.launch, .resources = *kernel, .gpu = seen.gpu, .count = seen.count};
    if (memory) line.launch.memory = on_any_card(*memory, tally);
    line.launch.seen_on = seen_on;
    lines += write_launch_line(line);
  }
  for (const ProgramMemory& peak : tally.peaks()) {
    const auto has_it = [&](const Tally::Distinct& launch) {
      return launch.memory && covers(*launch.memory, peak);
    };
    if (std::ranges::any_of(tally.launches(), has_it)) continue;
    // One thread of an empty kernel runs anywhere, so only the memory decides this line.
    LaunchLine line{.launch = {.kernel = kMemoryLine, .grid = Dim3{}, .block = Dim3{}},
                    .resources = Kernel{.registers = 1, .static_shared = 0, .stack = 0},
                    .count = 0};
    line.launch.memory = on_any_card(peak, tally);
    lines += write_launch_line(line);
  }
  return lines;
}

}  // namespace gpuprobe
