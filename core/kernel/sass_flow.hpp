#pragma once

#include <gpuprobe/types/code_traits.hpp>

#include "core/kernel/sass.hpp"

namespace gpuprobe::sass {

// What a value was computed from.
enum Origin : std::uint8_t {
  kThreadIndex = 1,
  kBlockIndex = 2,
  kBlockSize = 4,
  kGridSize = 8,
  kData = 16,
  // The block size was shifted on the way, as when warps are counted.
  kShiftedSize = 32,
  // It is threadIdx itself.
  kPlainIndex = 64,
};

// What a comparison depends on.
struct Condition {
  int origins = 0;
  // The constant that a value is compared with. If that value counts, its start and its step.
  Count bound = 0;
  Count start = 0;
  Count step = 0;

  bool from(int any) const { return (origins & any) != 0; }
};

// Follows what each register depends on, through code that is read once from top to bottom.
class Flow {
 public:
  explicit Flow(int sm) : sm_(sm) {}

  // Adds the instruction's cost to `work`.
  void read(const Instruction& instruction, Work& work);
  // Of a branch or an exit. One without a guard closes a loop that the last comparison leaves.
  Condition condition_of(const Instruction& instruction) const;

 private:
  struct Value {
    int origins = 0;
    // The constant that it was set to, and the one last added to it.
    std::int32_t start = 0;
    std::int32_t step = 0;
    // It has arrived once the thread has waited this often.
    Count arrival = 0;
  };

  void apply(const Instruction& instruction, Work& work);
  int constant_origin(const Instruction& instruction) const;
  int use(unsigned number);
  int use_b(const Instruction& instruction);
  void write(const Instruction& instruction, Value value);
  void load(const Instruction& instruction, Count arrival);
  void compare(const Instruction& instruction);

  int sm_;
  std::array<Value, kRegisters> values_{};
  std::array<Condition, kPredicates> conditions_{};
  Condition latest_;
  Count waits_ = 0;
  bool synchronized_ = false;
};

}  // namespace gpuprobe::sass
