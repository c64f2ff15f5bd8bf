#include "core/spec/expression.hpp"

#include <algorithm>

namespace gpuprobe {
namespace {

using Op = Expression::Op;
using Integer = std::int64_t;
constexpr const char* kOverflow = "overflows 64 bits";

Integer fail(const char*& fault, const char* why) {
  if (fault == nullptr) fault = why;
  return 0;
}

Integer multiply(Integer a, Integer b, const char*& fault) {
  return __builtin_mul_overflow(a, b, &a) ? fail(fault, kOverflow) : a;
}

Integer power(Integer base, Integer exponent, const char*& fault) {
  if (exponent < 0) return fail(fault, "has a negative exponent");
  Integer result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = multiply(result, base, fault);
    if (exponent > 1) base = multiply(base, base, fault);
  }
  return result;
}

// Python rounds a quotient down, and gives a remainder the divisor's sign.
Integer divide(Op op, Integer a, Integer b, const char*& fault) {
  if (b == 0) return fail(fault, "divides by zero");
  if (b == -1) return op == Op::kRemainder ? 0 : multiply(a, -1, fault);
  const bool adjust = a % b != 0 && (a < 0) != (b < 0);
  return op == Op::kRemainder ? a % b + (adjust ? b : 0) : a / b - (adjust ? 1 : 0);
}

Integer shift(Op op, Integer a, Integer b, const char*& fault) {
  if (b < 0) return fail(fault, "shifts by a negative count");
  const Integer count = std::min<Integer>(b, 63);
  if (op == Op::kShiftRight) return a >> count;
  const Integer shifted = a << count;
  return a == 0 || (b == count && shifted >> count == a) ? shifted : fail(fault, kOverflow);
}

Integer apply(Op op, Integer a, Integer b, const char*& fault) {
  switch (op) {
    case Op::kAdd:
      return __builtin_add_overflow(a, b, &a) ? fail(fault, kOverflow) : a;
    case Op::kSubtract:
      return __builtin_sub_overflow(a, b, &a) ? fail(fault, kOverflow) : a;
    case Op::kMultiply:
      return multiply(a, b, fault);
    case Op::kDivide:
    case Op::kRemainder:
      return divide(op, a, b, fault);
    case Op::kPower:
      return power(a, b, fault);
    case Op::kShiftLeft:
    case Op::kShiftRight:
      return shift(op, a, b, fault);
    case Op::kBitAnd:
      return a & b;
    case Op::kBitOr:
      return a | b;
    case Op::kBitXor:
      return a ^ b;
    case Op::kLess:
      return a < b ? 1 : 0;
    case Op::kLessEqual:
      return a <= b ? 1 : 0;
    case Op::kEqual:
      return a == b ? 1 : 0;
    case Op::kMin:
      return std::min(a, b);
    default:
      return std::max(a, b);
  }
}

}  // namespace

Integer Expression::evaluate(const Node& node, const Integer* values, const char*& fault) const {
  // Most operands are leaves, which are not worth a call.
  const auto operand = [&](std::size_t index) {
    const Node& next = nodes_[index];
    if (next.op == Op::kNumber) return next.value;
    return next.op == Op::kName ? values[next.value] : evaluate(next, values, fault);
  };
  if (node.op == Op::kNumber || node.op == Op::kName) return operand(root_);
  if (node.op == Op::kIf) return operand(operand(node.value) != 0 ? node.left : node.right);
  const Integer left = operand(node.left);
  if (node.op == Op::kAnd) return left == 0 ? left : operand(node.right);
  if (node.op == Op::kOr) return left != 0 ? left : operand(node.right);
  return apply(node.op, left, operand(node.right), fault);
}

}  // namespace gpuprobe
