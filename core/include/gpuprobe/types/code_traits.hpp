#pragma once

#include <gpuprobe/types/basic.hpp>

namespace gpuprobe {

// The work on one path through a kernel. A loop counts as often as it is estimated to run.
struct Work {
  Count instructions = 0;
  // Of global, local and texture memory.
  Count memory_accesses = 0;
  Count shared_accesses = 0;
  // Double precision, special functions and conversions.
  Count slow_math = 0;
  // How often the thread must wait for a load before it can go on.
  Count load_waits = 0;
  Count barriers = 0;
  // Global atomics that every block aims at the same addresses.
  Count block_atomics = 0;
};
GPUPROBE_FIELDS(Work, instructions, memory_accesses, shared_accesses, slow_math, load_waits,
                barriers, block_atomics)

// Loads or stores of global memory whose addresses follow threadIdx in the same way.
struct MemoryAccess {
  // Stands for any stride this long, and for one that is known only at run time.
  static constexpr Bytes kFar = 1024;

  // The bytes between the addresses of neighbouring threads along x, y and z.
  Dim3 strides{0, 0, 0};
  // What one thread moves at a time.
  Bytes bytes = 0;
  bool store = false;
  // How many each thread makes, and how many of those do not fall beside an earlier one.
  Count count = 0;
  Count first_touches = 0;
};
GPUPROBE_FIELDS(MemoryAccess, strides, bytes, store, count, first_touches)

// What a kernel's machine code tells of its cost.
struct CodeTraits {
  static constexpr std::size_t kMostAccesses = 6;

  // The length of the code.
  Count instructions = 0;
  Work per_thread;
  // What a block's threads share out among themselves, such as filling a table in shared memory.
  Work per_block;
  // The most items in one such shared-out loop.
  Count block_items = 0;
  // Barriers in loops that take a round for each doubling of the block, as a tree reduction does.
  Count tree_barriers = 0;
  // A thread's own data decides how much it does.
  bool uneven = false;
  // What only a block's first thread or warp does.
  Work first_warp;
  // What a thread does for each other thread of its block.
  Count peer_instructions = 0;
  // The most important ones.
  std::vector<MemoryAccess> accesses;
};
GPUPROBE_FIELDS(CodeTraits, instructions, per_thread, per_block, block_items, tree_barriers, uneven,
                first_warp, peer_instructions, accesses)

}  // namespace gpuprobe
