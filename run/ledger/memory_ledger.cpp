#include "run/ledger/memory_ledger.hpp"

#include <algorithm>

#include "core/rules/memory_account.hpp"
#include "run/report/peak_memory.hpp"

namespace gpuprobe {
namespace {

void add(ProgramMemory& memory, Bytes bytes, AllocationKind kind) {
  if (kind == AllocationKind::kPlain) return add_allocation(memory, bytes);
  if (kind == AllocationKind::kPooled) {
    memory.allocated = saturating_add(memory.allocated, round_up(bytes, kAllocationAlignment));
  } else {
    memory.reclaimable = saturating_add(memory.reclaimable, allocation_size(bytes));
  }
}

void remove(ProgramMemory& memory, Bytes bytes, AllocationKind kind) {
  if (kind == AllocationKind::kPlain) return remove_allocation(memory, bytes);
  if (kind == AllocationKind::kPooled) {
    memory.allocated -= round_up(bytes, kAllocationAlignment);
  } else {
    memory.reclaimable -= allocation_size(bytes);
  }
}

}  // namespace

ProgramMemory MemoryLedger::held_with(Bytes bytes, AllocationKind kind) const {
  ProgramMemory memory = held_;
  add(memory, bytes, kind == AllocationKind::kCached ? AllocationKind::kPlain : kind);
  return memory;
}

void MemoryLedger::allocate(Key key, Bytes bytes, AllocationKind kind) {
  erase(key);
  allocations_[key] = {bytes, kind};
  add(held_, bytes, kind);
  // A pool grows in steps, so up to one step of it may be unused.
  if (kind == AllocationKind::kPooled && !std::exchange(has_pool_, true)) {
    held_.reclaimable = saturating_add(held_.reclaimable, kPoolStep);
  }
  peak_ = std::max(peak_, held_bytes(held_).high);
}

bool MemoryLedger::release(Key key) {
  const auto found = allocations_.find(key);
  if (found == allocations_.end()) return false;
  if (--found->second.references == 0) erase(key);
  return true;
}

void MemoryLedger::erase(Key key) {
  if (const auto gone = allocations_.extract(key)) {
    remove(held_, gone.mapped().bytes, gone.mapped().kind);
  }
}

void MemoryLedger::retain(Key handle) {
  const auto found = allocations_.find(handle);
  if (found != allocations_.end()) ++found->second.references;
}

void MemoryLedger::map(std::uint64_t address, Bytes bytes, Key handle) {
  if (!allocations_.contains(handle)) return;
  retain(handle);
  unmap(address, bytes);
  mappings_[address] = handle;
}

void MemoryLedger::unmap(std::uint64_t address, Bytes bytes) {
  auto mapping = mappings_.lower_bound(address);
  while (mapping != mappings_.end() && mapping->first - address < std::uint64_t(bytes)) {
    release(mapping->second);
    mapping = mappings_.erase(mapping);
  }
}

void MemoryLedger::add_module(const void* module, Bytes globals) {
  if (globals == 0 || !modules_.emplace(module, globals).second) return;
  held_.module_globals = saturating_add(held_.module_globals, globals);
  peak_ = std::max(peak_, held_bytes(held_).high);
}

void MemoryLedger::remove_module(const void* module) {
  if (const auto gone = modules_.extract(module)) held_.module_globals -= gone.mapped();
}

void MemoryLedger::launch(const Kernel& kernel) { add_launch(held_, kernel); }

Bytes array_bytes(Dim3 extent, Bytes element, Count levels, bool layered) {
  constexpr Count kMostLevels = 32;
  Bytes total = 0;
  for (Count level = 0; level < std::clamp<Count>(levels, 1, kMostLevels); ++level) {
    const auto side = [](Count size, Count halvings) {
      return std::max<Count>(1, size >> halvings);
    };
    const Dim3 size{side(extent.x, level), side(extent.y, level),
                    side(extent.z, layered ? 0 : level)};
    total = saturating_add(total, saturating_multiply(volume(size), element));
  }
  return total;
}

}  // namespace gpuprobe
