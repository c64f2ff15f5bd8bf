#pragma once

#include <gpuprobe/types/code_traits.hpp>

#include "core/kernel/sass.hpp"

namespace gpuprobe::sass {

// Follows how each register changes with threadIdx.x, y and z, through code that is read once from
// top to bottom, and collects the accesses to global memory.
class Addresses {
 public:
  // `place` is the instruction's index.
  void read(const Instruction& instruction, Count place);
  // Counts the accesses from the instruction `first` on this many times.
  void repeat_since(Count first, Count times);
  // The most frequent patterns, with equal ones added up.
  std::vector<MemoryAccess> patterns() const;

 private:
  // How far a value moves for one step of threadIdx.x, y and z. The direction does not matter. A
  // library has tens of millions of instructions, so the three are worked on as one vector.
  using Steps = float __attribute__((vector_size(16)));
  struct Value {
    // No 32-bit number is this.
    static constexpr Count kNotConstant = Count{1} << 32;

    Steps steps{};
    Count constant = kNotConstant;

    Value times(float factor) const;
    Value plus(const Value& other) const;
    // For a choice between the two, a minimum, or any other way to combine them.
    Value either(const Value& other) const;
  };
  struct Access {
    Count place;
    // Accesses with the same `base` differ only in their offsets.
    Count base;
    std::int32_t offset;
    MemoryAccess pattern;
  };

  Value operand(Operand operand) const;
  Value product(const Instruction& instruction) const;
  Value shifted(const Instruction& instruction) const;
  std::optional<Value> result_of(const Instruction& instruction) const;
  void note_access(const Instruction& instruction, Count place);

  std::array<Value, kRegisters> values_{};
  // The instruction that wrote each register, counted from 1.
  std::array<Count, kRegisters> written_at_{};
  std::vector<Access> accesses_;
};

}  // namespace gpuprobe::sass
