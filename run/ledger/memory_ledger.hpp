#pragma once

#include <gpuprobe/types/check.hpp>
#include <unordered_map>

namespace gpuprobe {

enum class AllocationKind {
  // cudaMalloc, an array or cuMemCreate. The driver rounds it up to its pages.
  kPlain,
  // From a memory pool, as with cudaMallocAsync. The pool packs its allocations.
  kPooled,
  // A caching allocator's block. It was needed when it was made. After that the allocator would
  // give it back if it were idle and the card were full.
  kCached,
  // The program may run without all of it on the card, as with managed memory.
  kOptional,
};

// What one context holds of its GPU's memory, in the terms of core/rules/memory_account.hpp.
// Not thread-safe.
class MemoryLedger {
 public:
  // A device address, or the handle of an array or of cuMemCreate.
  using Key = std::uint64_t;

  const ProgramMemory& held() const { return held_; }
  // What the program would need at the moment of one more allocation.
  ProgramMemory held_with(Bytes bytes, AllocationKind kind = AllocationKind::kPlain) const;
  // The most that allocations and module globals have taken together.
  Bytes peak() const { return peak_; }

  // An allocation that had the same key is forgotten.
  void allocate(Key key, Bytes bytes, AllocationKind kind = AllocationKind::kPlain);
  // Returns false if the key is not this context's.
  bool release(Key key);

  // Memory from cuMemCreate lasts until its handle is released and every mapping of it is gone.
  void map(std::uint64_t address, Bytes bytes, Key handle);
  void unmap(std::uint64_t address, Bytes bytes);
  void retain(Key handle);

  // A module is counted once, however often it is added.
  void add_module(const void* module, Bytes globals);
  void remove_module(const void* module);

  // Raises the stack's reserve to the kernel's, and takes what printf and malloc need.
  void launch(const Kernel& kernel);
  void set_stack_limit(Bytes bytes) { held_.stack = bytes; }
  void set_heap_limit(Bytes bytes) { held_.heap = bytes; }

 private:
  struct Allocation {
    Bytes bytes = 0;
    AllocationKind kind = AllocationKind::kPlain;
    Count references = 1;
  };

  void erase(Key key);

  ProgramMemory held_;
  Bytes peak_ = 0;
  bool has_pool_ = false;
  std::unordered_map<Key, Allocation> allocations_;
  // The handle that is mapped at each address.
  std::map<std::uint64_t, Key> mappings_;
  std::unordered_map<const void*, Bytes> modules_;
};

// The bytes of a CUDA array with all of its mipmap levels. A height or depth of 0 counts as 1.
// The depth of a layered array or cubemap stays the same on every level.
Bytes array_bytes(Dim3 extent, Bytes element, Count levels = 1, bool layered = false);

}  // namespace gpuprobe
