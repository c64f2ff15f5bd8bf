#include "core/kernel/sass_addresses.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpuprobe::sass {
namespace {

// Stands for an integer that is known only at run time, which is usually the length of a row.
constexpr float kUnknownFactor = 1024;
// Where every axis is multiplied by such an integer, the innermost one counts channels instead.
constexpr float kTypicalChannels = 3;
constexpr float kLargestStep = 1e15f;
constexpr Bytes kSector = 32;
constexpr Count kMostRuns = 1 << 30;
constexpr std::size_t kMostFollowed = 1024;

Dim3 strides_of(std::array<float, 3> steps) {
  float least = kLargestStep;
  float most = 0;
  for (const float step : steps) {
    if (step >= 0.5f) least = std::min(least, step);
    most = std::max(most, step);
  }
  const bool has_channels =
      steps[0] > 0 && steps[1] > 0 && least >= kUnknownFactor && most >= least * kUnknownFactor;
  const float scale = has_channels ? kTypicalChannels / kUnknownFactor : 1;
  Dim3 strides;
  for (int axis = 0; axis < 3; ++axis)
    strides[axis] = std::llround(std::min(steps[axis] * scale, float{MemoryAccess::kFar}));
  return strides;
}

template <class Vector>
Vector at_most_largest_step(Vector steps) {
  constexpr Vector kLargest{kLargestStep, kLargestStep, kLargestStep, kLargestStep};
  return kLargest < steps ? kLargest : steps;
}

// For an exponent from -126 to 127. It is exact, and much quicker than std::ldexp.
float two_to_the(int exponent) { return std::bit_cast<float>(unsigned(exponent + 127) << 23); }

}  // namespace

Addresses::Value Addresses::Value::times(float factor) const {
  return {at_most_largest_step(steps * factor)};
}

// Signs are not followed, since steps along one axis seldom cancel.
Addresses::Value Addresses::Value::plus(const Value& other) const {
  return {at_most_largest_step(steps + other.steps)};
}

Addresses::Value Addresses::Value::either(const Value& other) const {
  return {steps < other.steps ? other.steps : steps};
}

Addresses::Value Addresses::operand(Operand operand) const {
  if (operand.immediate) return {.constant = *operand.immediate};
  if (operand.number == kZero) return {.constant = 0};
  return operand.number ? values_[*operand.number] : Value{};
}

Addresses::Value Addresses::product(const Instruction& instruction) const {
  const Value a = operand({instruction.a()});
  const Value b = operand(instruction.second());
  if (a.constant == 0 || b.constant == 0) return operand(instruction.third());
  const auto size = [](const Value& factor) {
    return factor.constant == Value::kNotConstant ? kUnknownFactor
                                                  : static_cast<float>(std::abs(factor.constant));
  };
  Value result = a.times(size(b)).plus(b.times(size(a)));
  if (instruction.index_op() == IndexOp::kMultiplyHigh) result = result.times(0x1p-32f);
  return result.plus(operand(instruction.third()));
}

// A shift works on a pair of registers, with A as the low half and C as the high one.
Addresses::Value Addresses::shifted(const Instruction& instruction) const {
  const Value a = operand({instruction.a()});
  const Value b = operand(instruction.second());
  const bool high = instruction.takes_high_half();
  if (instruction.index_op() == IndexOp::kShiftAdd)
    return a.times(two_to_the(instruction.shift_before_add() - (high ? 32 : 0))).plus(b);
  const int bits = static_cast<int>(b.constant & 63);
  return (high ? operand(instruction.third()) : a)
      .times(two_to_the(instruction.shifts_right() ? -bits : bits));
}

std::optional<Addresses::Value> Addresses::result_of(const Instruction& instruction) const {
  const Value a = operand({instruction.a()});
  const Value b = operand(instruction.second());
  switch (instruction.index_op()) {
    case IndexOp::kMultiply:
    case IndexOp::kMultiplyHigh:
      return product(instruction);
    case IndexOp::kShift:
    case IndexOp::kShiftAdd:
      return shifted(instruction);
    case IndexOp::kMove:
      return b;
    case IndexOp::kMoveAsHalves:
      if (a.constant == 0) return operand(instruction.third());
      [[fallthrough]];
    case IndexOp::kOfThree:
      return a.either(b).either(operand(instruction.third()));
    case IndexOp::kOther:
      break;
  }
  switch (instruction.op()) {
    // A real factor is taken to be near 1, as it is in a rotation or a change of scale.
    case Op::kTernary:
    case Op::kAdd3:
      return a.either(b).either(operand(instruction.third()));
    case Op::kBinary:
    case Op::kSlowBinary:
    case Op::kSelect:
    case Op::kAdd:
      return instruction.has_operand_in_c() ? a : a.either(b);
    case Op::kUnary:
    case Op::kSlowUnary:
      return b.times(1);
    case Op::kReadSpecial: {
      const unsigned axis = instruction.special_register() - kThreadIndexRegister;
      return Value{Steps{float(axis == 0), float(axis == 1), float(axis == 2)}};
    }
    case Op::kLoadConstant:
      return Value{};
    // What neighbouring threads load from different places may be anything.
    case Op::kLoad:
    case Op::kLoadShared:
      return Value{a.steps > Steps{} ? Steps{} + kUnknownFactor : Steps{}};
    default:
      return std::nullopt;
  }
}

// With all of its parts inlined, the values stay in registers.
[[gnu::flatten]] void Addresses::read(const Instruction& instruction, Count place) {
  if (instruction.accesses_global_memory()) note_access(instruction, place);
  const std::optional<Value> result = result_of(instruction);
  const unsigned first = instruction.destination();
  if (!result || first == kZero) return;
  const bool loads = instruction.op() == Op::kLoad || instruction.op() == Op::kLoadConstant;
  const unsigned words = loads ? std::max(instruction.access_bytes() / 4, 1) : 1;
  for (unsigned number = first; number < std::min(first + words, kRegisters); ++number) {
    values_[number] = *result;
    written_at_[number] = place + 1;
  }
  if (instruction.is_wide() && first + 1 < kZero) {
    values_[first + 1] = result->times(0x1p-32f);
    written_at_[first + 1] = 0;
  }
}

void Addresses::note_access(const Instruction& instruction, Count place) {
  if (accesses_.size() == kMostFollowed) return;
  const Steps steps = operand({instruction.a()}).steps;
  const Count base = instruction.a() == kZero ? 0 : written_at_[instruction.a()];
  const std::int32_t offset = instruction.address_offset();
  const bool store = instruction.op() != Op::kLoad;
  const bool is_near_another =
      std::any_of(accesses_.rbegin(), accesses_.rend(), [&](const Access& earlier) {
        return earlier.base == base && earlier.pattern.store == store &&
               earlier.pattern.first_touches > 0 && std::abs(earlier.offset - offset) < kSector;
      });
  accesses_.push_back({place, base, offset,
                       MemoryAccess{.strides = strides_of({steps[0], steps[1], steps[2]}),
                                    .bytes = instruction.access_bytes(),
                                    .store = store,
                                    .count = 1,
                                    .first_touches = is_near_another ? 0 : 1}});
}

void Addresses::repeat_since(Count first, Count times) {
  for (auto access = accesses_.rbegin(); access != accesses_.rend() && access->place >= first;
       ++access) {
    for (Count* count : {&access->pattern.count, &access->pattern.first_touches})
      *count = std::min(*count * times, kMostRuns);
  }
}

std::vector<MemoryAccess> Addresses::patterns() const {
  std::vector<MemoryAccess> patterns;
  for (const Access& access : accesses_) {
    const MemoryAccess& one = access.pattern;
    if (one.count == 0 || one.strides == Dim3{0, 0, 0}) continue;
    const auto same = std::ranges::find_if(patterns, [&](const MemoryAccess& other) {
      return other.strides == one.strides && other.bytes == one.bytes && other.store == one.store;
    });
    if (same == patterns.end()) {
      patterns.push_back(one);
    } else {
      same->count += one.count;
      same->first_touches += one.first_touches;
    }
  }
  // Stores are few, but they cost the most and show every axis that the kernel uses.
  std::ranges::stable_sort(patterns, std::greater{},
                           [](const MemoryAccess& one) { return std::pair(one.store, one.count); });
  patterns.resize(std::min(patterns.size(), CodeTraits::kMostAccesses));
  return patterns;
}

}  // namespace gpuprobe::sass
