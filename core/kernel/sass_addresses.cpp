#include "core/kernel/sass_addresses.hpp"

#include <algorithm>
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

}  // namespace

Addresses::Value Addresses::Value::times(float factor) const {
  Value result;
  for (int axis = 0; axis < 3; ++axis)
    result.steps[axis] = std::min(steps[axis] * factor, kLargestStep);
  return result;
}

// Signs are not followed, since steps along one axis seldom cancel.
Addresses::Value Addresses::Value::plus(const Value& other) const {
  Value result;
  for (int axis = 0; axis < 3; ++axis)
    result.steps[axis] = std::min(steps[axis] + other.steps[axis], kLargestStep);
  return result;
}

Addresses::Value Addresses::Value::either(const Value& other) const {
  Value result;
  for (int axis = 0; axis < 3; ++axis)
    result.steps[axis] = std::max(steps[axis], other.steps[axis]);
  return result;
}

Addresses::Value Addresses::operand(Operand operand) const {
  if (operand.immediate) return {.constant = operand.immediate};
  if (operand.number == kZero) return {.constant = 0};
  return operand.number ? values_[*operand.number] : Value{};
}

Addresses::Value Addresses::product(const Instruction& instruction) const {
  const Value a = operand({instruction.a()});
  const Value b = operand(instruction.second());
  if (a.constant == 0 || b.constant == 0) return operand(instruction.third());
  const auto size = [](const Value& factor) {
    return factor.constant ? std::abs(static_cast<float>(*factor.constant)) : kUnknownFactor;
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
    return a.times(std::ldexp(1.0f, instruction.shift_before_add() - (high ? 32 : 0))).plus(b);
  const int bits = b.constant.value_or(0) & 63;
  return (high ? operand(instruction.third()) : a)
      .times(std::ldexp(1.0f, instruction.shifts_right() ? -bits : bits));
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
      Value value;
      const unsigned axis = instruction.special_register() - kThreadIndexRegister;
      if (axis < 3) value.steps[axis] = 1;
      return value;
    }
    case Op::kLoadConstant:
      return Value{};
    // What neighbouring threads load from different places may be anything.
    case Op::kLoad:
    case Op::kLoadShared: {
      Value value;
      for (int axis = 0; axis < 3; ++axis)
        value.steps[axis] = a.steps[axis] > 0 ? kUnknownFactor : 0;
      return value;
    }
    default:
      return std::nullopt;
  }
}

void Addresses::read(const Instruction& instruction, Count place) {
  if (instruction.accesses_global_memory()) note_access(instruction, place);
  std::optional<Value> result = result_of(instruction);
  const unsigned first = instruction.destination();
  if (!result || first == kZero) return;
  result->written_at = place;
  const bool loads = instruction.op() == Op::kLoad || instruction.op() == Op::kLoadConstant;
  const unsigned words = loads ? std::max(instruction.access_bytes() / 4, 1) : 1;
  for (unsigned number = first; number < std::min(first + words, kRegisters); ++number)
    values_[number] = *result;
  if (instruction.is_wide() && first + 1 < kZero) values_[first + 1] = result->times(0x1p-32f);
}

void Addresses::note_access(const Instruction& instruction, Count place) {
  if (accesses_.size() == kMostFollowed) return;
  const Value address = operand({instruction.a()});
  const std::int32_t offset = instruction.address_offset();
  const bool store = instruction.op() != Op::kLoad;
  const bool is_near_another = std::ranges::any_of(accesses_, [&](const Access& earlier) {
    return earlier.base == address.written_at && earlier.pattern.store == store &&
           earlier.pattern.first_touches > 0 && std::abs(earlier.offset - offset) < kSector;
  });
  accesses_.push_back({place, address.written_at, offset,
                       MemoryAccess{.strides = strides_of(address.steps),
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
