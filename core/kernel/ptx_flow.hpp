#pragma once

#include <span>

#include "core/kernel/ptx_syntax.hpp"

// A function's integer arithmetic, memory accesses and branches, decoded for following addresses.
namespace gpuprobe::ptx {

// What is known of every value that a register holds: it equals the parameter (if any) plus
// `offset`, modulo 2 to the power `known_bits`.
struct Value {
  static constexpr std::uint8_t kAllBits = 8;
  static constexpr std::int16_t kNoParameter = -1;

  std::int16_t parameter = kNoParameter;
  std::uint8_t known_bits = 0;
  std::uint8_t offset = 0;
  bool written = false;
  // It depends on the thread's or block's index.
  bool varies = false;
  // It depends on more than indices and sizes: on memory, or on a test for equality.
  bool opaque = false;
};

enum class Operation : std::uint8_t {
  kCopy,
  kConvert,
  kAdd,
  kSubtract,
  kMultiply,
  kMultiplyAdd,
  kShiftLeft,
  kSelect,
  // A comparison of integers by size, as in a bounds check.
  kOrder,
  kEquality,
  // Any other computation on its inputs.
  kMix,
  // The result comes from memory or is otherwise unknown.
  kUnknown,
  kAccess,
  kLabel,
  kBranch,
  kReturn,
};

// Operands are positions in Flow's `values`, where 0 stands for none.
struct Step {
  Operation operation;
  // Of an access: its size, and what it adds to the address in `inputs[0]`, modulo 256.
  std::uint8_t size = 0;
  std::uint8_t displacement = 0;
  std::uint32_t guard = 0;
  // For a label or branch, the label's number.
  std::uint32_t result = 0;
  std::array<std::uint32_t, 3> inputs{};
};

struct Flow {
  std::vector<Step> steps;
  // Constants and parameters are already written.
  std::vector<Value> values;
  std::size_t labels = 0;
};

Flow decode_flow(std::string_view body, std::span<const Declaration> parameters);

}  // namespace gpuprobe::ptx
