#include "core/kernel/ptx_pointers.hpp"

#include <algorithm>
#include <bit>
#include <bitset>

#include "core/kernel/ptx_flow.hpp"

namespace gpuprobe::ptx {
namespace {

constexpr std::size_t kMostNeeds = 128;
// Positions in the list of needs found so far.
using Needs = std::bitset<kMostNeeds>;

std::uint8_t low_zeros(unsigned byte) { return std::countr_zero((byte & 0xff) | 0x100); }

Value known(std::int16_t parameter, int bits, unsigned offset) {
  return {.parameter = parameter,
          .known_bits = static_cast<std::uint8_t>(std::min<int>(bits, Value::kAllBits)),
          .offset = static_cast<std::uint8_t>(offset)};
}

Value as_number(Value value) { return value.parameter < 0 ? value : Value{}; }

Value sum(Value a, Value b) {
  if (a.parameter >= 0 && b.parameter >= 0) return {};
  return known(std::max(a.parameter, b.parameter), std::min(a.known_bits, b.known_bits),
               a.offset + b.offset);
}

Value product(Value a, Value b) {
  a = as_number(a);
  b = as_number(b);
  const int bits = std::min({a.known_bits + b.known_bits, a.known_bits + low_zeros(b.offset),
                             b.known_bits + low_zeros(a.offset)});
  return known(Value::kNoParameter, bits, a.offset * b.offset);
}

Value constant(unsigned number) { return known(Value::kNoParameter, Value::kAllBits, number); }

Value either(Value a, Value b) {
  if (a.parameter != b.parameter) return {};
  return known(a.parameter, std::min({a.known_bits, b.known_bits, low_zeros(a.offset - b.offset)}),
               a.offset);
}

Value compute(Operation operation, Value a, Value b, Value c) {
  switch (operation) {
    case Operation::kCopy:
      return a;
    case Operation::kConvert:
      return as_number(a);
    case Operation::kAdd:
      return sum(a, b);
    case Operation::kSubtract:
      return sum(a, product(b, constant(0xff)));
    case Operation::kMultiply:
      return product(a, b);
    case Operation::kMultiplyAdd:
      return sum(product(a, b), c);
    case Operation::kShiftLeft:
      if (as_number(b).known_bits < Value::kAllBits) return {};
      return product(a, constant(b.offset < Value::kAllBits ? 1U << b.offset : 0));
    case Operation::kSelect:
      return either(a, b);
    default:
      return {};
  }
}

class PointerAnalysis {
 public:
  PointerAnalysis(Flow flow, std::size_t parameters)
      : flow_(std::move(flow)), examined_(parameters) {}

  std::vector<PointerNeed> run() {
    // A second pass lets a value from the end of a loop reach its start.
    for (int round = 0; round < 2; ++round) {
      for (const Step& step : flow_.steps) {
        if (step.operation < Operation::kAccess) evaluate(step);
      }
    }
    for (const Step& step : flow_.steps) {
      const int parameter = flow_.values[step.inputs[0]].parameter;
      tests_alignment_ |=
          step.operation == Operation::kAccess && parameter >= 0 && examined_[parameter];
    }
    return strongest(needs_from_start());
  }

 private:
  void evaluate(const Step& step) {
    const auto& values = flow_.values;
    const auto [a, b, c] = step.inputs;
    Value result = compute(step.operation, values[a], values[b], values[c]);
    Value& target = flow_.values[step.result];
    if (target.written) result = either(result, target);
    result.written = true;
    result.opaque = step.operation == Operation::kUnknown || step.operation == Operation::kEquality;
    result.varies = false;
    const bool examines =
        step.operation == Operation::kMix || step.operation == Operation::kConvert;
    for (const std::uint32_t position : {a, b, c, step.guard, step.result}) {
      const Value& source = values[position];
      result.varies |= source.varies;
      result.opaque |= source.opaque;
      if (examines && source.parameter >= 0) examined_[source.parameter] = true;
    }
    target = result;
  }

  // An access needs its own alignment, and so every smaller one.
  Needs needs_of(const Step& access) {
    const Value& address = flow_.values[access.inputs[0]];
    Needs needs;
    if (address.parameter < 0) return needs;
    const Bytes widest = std::min<Bytes>(access.size, 1 << address.known_bits);
    for (Bytes alignment = 2; alignment <= widest; alignment *= 2) {
      const Bytes offset = (address.offset + access.displacement) % alignment;
      const std::size_t position = std::find_if(found_.begin(), found_.end(),
                                                [&](const PointerNeed& need) {
                                                  return need.parameter == address.parameter &&
                                                         need.alignment == alignment &&
                                                         need.offset == offset;
                                                }) -
                                   found_.begin();
      if (position == kMostNeeds) break;
      if (position == found_.size()) found_.push_back({address.parameter, alignment, offset});
      needs.set(position);
    }
    return needs;
  }

  // The needs before a choice between two paths.
  Needs choose(std::uint32_t guard, const Needs& one, const Needs& other) const {
    const Value& test = flow_.values[guard];
    const bool by_size = test.written && !test.opaque && !tests_alignment_;
    // At a bounds check some threads take each path, so both paths' needs hold. A test of a size
    // alone may pick one of two versions of the code.
    const bool both = by_size && (test.varies || one.none() || other.none());
    return both ? one | other : one & other;
  }

  // Walks backwards. A conditional jump to an earlier label closes a loop, which is taken to end.
  Needs needs_from_start() {
    std::vector<std::optional<Needs>> at_label(flow_.labels);
    Needs needs;
    for (auto step = flow_.steps.rbegin(); step != flow_.steps.rend(); ++step) {
      const auto branch_to = [&](const Needs& taken) {
        needs = step->guard == 0 ? taken : choose(step->guard, taken, needs);
      };
      if (step->operation == Operation::kAccess) {
        branch_to(needs | needs_of(*step));
      } else if (step->operation == Operation::kLabel) {
        at_label[step->result] = needs;
      } else if (step->operation == Operation::kReturn) {
        branch_to({});
      } else if (step->operation == Operation::kBranch) {
        const std::optional<Needs>& ahead = at_label[step->result];
        if (ahead || step->guard == 0) branch_to(ahead.value_or(Needs{}));
      }
    }
    return needs;
  }

  std::vector<PointerNeed> strongest(const Needs& needs) const {
    std::vector<PointerNeed> result;
    for (std::size_t position = 0; position < found_.size(); ++position) {
      if (needs.test(position)) result.push_back(found_[position]);
    }
    std::stable_sort(result.begin(), result.end(), [](const PointerNeed& a, const PointerNeed& b) {
      return std::pair(a.parameter, b.alignment) < std::pair(b.parameter, a.alignment);
    });
    const auto same = [](const auto& a, const auto& b) { return a.parameter == b.parameter; };
    result.erase(std::unique(result.begin(), result.end(), same), result.end());
    return result;
  }

  Flow flow_;
  // The parameters whose bits the code looks at.
  std::vector<bool> examined_;
  // If one of those is a pointer, any branch may depend on its alignment.
  bool tests_alignment_ = false;
  std::vector<PointerNeed> found_;
};

}  // namespace

std::vector<PointerNeed> pointer_needs(std::string_view body,
                                       std::span<const Declaration> parameters) {
  const auto pointer_sized = [](const Declaration& one) { return one.size == 8 && !one.array; };
  if (std::none_of(parameters.begin(), parameters.end(), pointer_sized)) return {};
  return PointerAnalysis(decode_flow(body, parameters), parameters.size()).run();
}

}  // namespace gpuprobe::ptx
