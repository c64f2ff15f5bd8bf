#pragma once

#include "core/rules/occupancy.hpp"
#include "core/spec/trial.hpp"

// A sieve in front of the rules, which take a hundred times as long. It turns away only what they
// would refuse, and has no say in what is accepted.
namespace gpuprobe {

// A demand, as the quantities that a GPU puts a ceiling on.
struct Load {
  // clang-format off
  enum Kind {
    kShared, kMemory, kThreads, kRegisters, kStaticShared, kStack, kGridX, kGridYOrZ, kBlockZ,
    kCluster, kResidentBlocks, kResidentWarps, kResidentShared, kResidentRegisters, kKinds
  };
  // clang-format on
  using Amounts = std::array<std::int64_t, kKinds>;

  Load(const CompiledSpec& spec, const Demand& demand);

  Amounts amounts;
  // False for what no GPU launches, such as an empty block.
  bool sound;
};

class Room {
 public:
  Room(const CompiledSpec& spec, const Trial& trial);

  bool may_hold(const Load& load) const {
    for (int kind = 0; kind < Load::kKinds; ++kind) {
      if (load.amounts[kind] > most_[kind]) return false;
    }
    return may_hold_together(load);
  }

  void lower(Load::Kind kind, std::int64_t most) { most_[kind] = std::min(most_[kind], most); }
  // Becomes a sieve that passes whatever either would.
  void widen(const Room& other);

  // Whether the spec's parameters leave the stack, and so the memory beside it, the same.
  bool fixed_stack() const { return stack_threads_ == 0; }

 private:
  bool may_hold_together(const Load& load) const;

  Load::Amounts most_;
  // The largest block, by registers for each thread.
  std::array<std::int16_t, 256> threads_;
  // Each byte of a varying stack takes this much memory.
  Count stack_threads_ = 0;
  // For cooperative launches only.
  std::optional<Multiprocessor> sm_;
  Count multiprocessors_ = 0;
  Registers image_registers_ = 0;
  Bytes image_shared_ = 0;
};

}  // namespace gpuprobe
