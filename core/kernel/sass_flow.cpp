#include "core/kernel/sass_flow.hpp"

namespace gpuprobe::sass {
namespace {

int special_origin(unsigned number) {
  if (number - kThreadIndexRegister < 3) return kThreadIndex | kPlainIndex;
  return number - kBlockIndexRegister < 3 ? kBlockIndex : 0;
}

}  // namespace

void Flow::read(const Instruction& instruction, Work& work) {
  const Count waited = waits_;
  apply(instruction, work);
  ++work.instructions;
  work.load_waits += waits_ - waited;
}

void Flow::apply(const Instruction& instruction, Work& work) {
  const auto a_and_b = [&] { return use(instruction.a()) | use_b(instruction); };
  const std::int32_t number = instruction.immediate().value_or(0);
  switch (instruction.op()) {
    case Op::kSlowBinary:
      ++work.slow_math;
      [[fallthrough]];
    case Op::kBinary:
      return write(instruction, {a_and_b()});
    case Op::kSlowUnary:
      ++work.slow_math;
      [[fallthrough]];
    case Op::kUnary:
      return write(instruction, {use_b(instruction), number});
    case Op::kTernary:
      // The compiler also moves a constant as 0 * 0 + constant.
      return write(instruction,
                   {a_and_b() | use(instruction.c()), instruction.a() == kZero ? number : 0});
    case Op::kShift: {
      const int origins = a_and_b() | use(instruction.c());
      return write(instruction, {origins & kBlockSize ? origins | kShiftedSize : origins});
    }
    case Op::kSelect:
      return write(instruction, {a_and_b() | conditions_[instruction.combined()].origins});
    case Op::kAdd:
    case Op::kAdd3: {
      const int third = instruction.op() == Op::kAdd3 ? use(instruction.c()) : 0;
      return write(instruction, {a_and_b() | third, values_[instruction.a()].start, number});
    }
    case Op::kCompare:
      return compare(instruction);
    case Op::kReadSpecial:
      return write(instruction, {special_origin(instruction.special_register())});
    case Op::kLoadConstant:
      return write(instruction, {constant_origin(instruction)});
    case Op::kLoad:
      ++work.memory_accesses;
      use(instruction.a());
      return load(instruction, waits_ + 1);
    case Op::kLoadShared:
      ++work.shared_accesses;
      return load(instruction, 0);
    case Op::kStoreShared:
      ++work.shared_accesses;
      use(instruction.b());
      return;
    case Op::kAtomic:
      work.block_atomics += synchronized_ && !(use(instruction.a()) & (kBlockIndex | kData));
      [[fallthrough]];
    case Op::kStore:
      ++work.memory_accesses;
      use(instruction.b());
      return;
    case Op::kBarrier:
      ++work.barriers;
      synchronized_ = true;
      return;
    case Op::kBranch:
    case Op::kExit:
    case Op::kControl:
      return;
  }
}

Condition Flow::condition_of(const Instruction& instruction) const {
  Condition condition = instruction.guard() == kTrue ? latest_ : conditions_[instruction.guard()];
  condition.origins |= conditions_[instruction.combined()].origins;
  return condition;
}

int Flow::constant_origin(const Instruction& instruction) const {
  const auto address = instruction.constant();
  if (!address) return 0;
  // The driver puts blockDim and then gridDim here.
  const unsigned offset = *address - (sm_ < 100 ? 0 : 0x360);
  return offset < 12 ? kBlockSize : offset < 24 ? kGridSize : 0;
}

int Flow::use(unsigned number) {
  if (values_[number].arrival > waits_) ++waits_;
  return values_[number].origins & ~kPlainIndex;
}

int Flow::use_b(const Instruction& instruction) {
  return use(instruction.b()) | constant_origin(instruction);
}

void Flow::write(const Instruction& instruction, Value value) {
  const unsigned number = instruction.destination();
  if (number == kZero) return;
  if (instruction.guard() != kTrue) {
    value.origins |=
        (values_[number].origins | conditions_[instruction.guard()].origins) & ~kPlainIndex;
  }
  values_[number] = value;
  if (instruction.is_wide() && number + 1 < kZero) values_[number + 1] = value;
}

// What all threads of a block load from one address is the same for all of them.
void Flow::load(const Instruction& instruction, Count arrival) {
  const int address = use(instruction.a());
  write(instruction,
        {.origins = address & (kThreadIndex | kData) ? kData : address, .arrival = arrival});
}

void Flow::compare(const Instruction& instruction) {
  if (instruction.result() % kUniformPredicate == kTrue) return;
  const Value& counter = values_[instruction.a()];
  latest_ = instruction.low_half() ? conditions_[*instruction.low_half()]
                                   : Condition{counter.origins, instruction.immediate().value_or(0),
                                               counter.start, counter.step};
  latest_.origins |=
      use(instruction.a()) | use_b(instruction) | conditions_[instruction.combined()].origins;
  conditions_[instruction.result()] = latest_;
}

}  // namespace gpuprobe::sass
