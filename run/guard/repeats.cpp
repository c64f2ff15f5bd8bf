#include "run/guard/repeats.hpp"

#include <atomic>
#include <bit>

namespace gpuprobe {
namespace {

// An entry is stale once its generation has moved on. The first is for launches that no function
// attribute affects, and the second for the others.
std::array<std::atomic<std::uint64_t>, 2> generations;

}  // namespace

void Repeats::forget_all() {
  for (auto& generation : generations) ++generation;
}

void Repeats::forget_opt_ins() { ++generations[1]; }

Repeats::Entry& Repeats::entry_for(const LaunchCall& launch) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const Dim3& grid = launch.shape.grid;
  const std::uint64_t key =
      reinterpret_cast<std::uintptr_t>(launch.handle) + grid.x + (grid.y << 20);
  return entries_[(key * kGoldenRatio >> 32) % entries_.size()];
}

void Repeats::remember(const LaunchCall& launch, Context& context, KnownKernel& kernel,
                       Count& counter, Count* unjudged) {
  const bool uses_attributes = kernel.depends_on_attributes(launch.shape);
  entry_for(launch) = {launch.handle, context.id, uses_attributes, generations[uses_attributes],
                       &context,      &kernel,    &counter,        unjudged,
                       launch.shape};
}

Count* Repeats::count(const LaunchCall& launch, std::uint32_t context_id) {
  const Entry& entry = entry_for(launch);
  if (entry.counter == nullptr || entry.handle != launch.handle || entry.context_id != context_id ||
      entry.generation != generations[entry.uses_attributes] || entry.shape != launch.shape ||
      launch.graph_node || launch.arguments.extra != nullptr) {
    return nullptr;
  }
  // Where there is a watchdog, the 2nd, 4th, 8th... launch is timed.
  if (std::has_single_bit(
          static_cast<std::uint64_t>(__atomic_load_n(entry.counter, __ATOMIC_RELAXED) + 1)))
    return nullptr;
  for (const PointerNeed& need : entry.kernel->loaded.pointers) {
    if (launch.arguments.misaligned({}, need)) return nullptr;
  }
  entry.context->launched(*entry.kernel, launch.stream);
  add_to(*entry.counter);
  if (entry.unjudged != nullptr) add_to(*entry.unjudged);
  return entry.counter;
}

}  // namespace gpuprobe
