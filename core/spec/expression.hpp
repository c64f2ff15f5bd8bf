#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>
#include <span>

namespace gpuprobe {

// expression_parser.cpp
// An expression over 64-bit integers, spelled and evaluated as in Python. Thread-safe.
class Expression {
 public:
  static constexpr std::size_t kLongest = 1000;
  static constexpr int kDeepest = 50;
  static constexpr std::size_t kMostNames = 64;

  // clang-format off
  enum class Op : std::uint8_t {
    kNumber, kName, kAdd, kSubtract, kMultiply, kDivide, kRemainder, kPower, kShiftLeft,
    kShiftRight, kBitAnd, kBitOr, kBitXor, kLess, kLessEqual, kEqual, kMin, kMax, kAnd, kOr, kIf
  };
  // clang-format on

  struct Node {
    Op op;
    // The operands' nodes. kIf yields `left` if node `value` is true, else `right`.
    std::uint32_t left = 0;
    std::uint32_t right = 0;
    // A number, or a name's index.
    std::int64_t value = 0;
  };

  // `names` are the variables that it may use.
  static Result<Expression> parse(std::string_view text, std::span<const std::string> names);

  // `values` has one for each name. A failure sets `fault`, to a text such as "overflows 64 bits".
  std::int64_t evaluate(std::span<const std::int64_t> values, const char*& fault) const {
    return evaluate(root(), values.data(), fault);
  }

  // Bit i is set if it uses name i.
  std::uint64_t uses() const { return uses_; }
  // The most steps that one evaluation takes.
  Count cost() const { return cost_; }
  const Node& root() const { return nodes_[root_]; }
  const Node& node(std::size_t index) const { return nodes_[index]; }

 private:
  friend class ExpressionParser;
  std::int64_t evaluate(const Node& node, const std::int64_t* values, const char*& fault) const;

  std::vector<Node> nodes_;
  std::uint32_t root_ = 0;
  std::uint64_t uses_ = 0;
  Count cost_ = 0;
};

// The value of an expression without names, such as "48K" or "2**29".
Result<std::int64_t> constant_value(std::string_view text);

// Whether an expression could refer to something by this name.
bool is_identifier(std::string_view name);

}  // namespace gpuprobe
