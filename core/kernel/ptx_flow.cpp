#include "core/kernel/ptx_flow.hpp"

#include <algorithm>
#include <unordered_map>

namespace gpuprobe::ptx {
namespace {

constexpr std::pair<std::string_view, Operation> kOperations[] = {
    {"add", Operation::kAdd},       {"mov", Operation::kCopy},        {"mul", Operation::kMultiply},
    {"shl", Operation::kShiftLeft}, {"mad", Operation::kMultiplyAdd}, {"cvta", Operation::kCopy},
    {"cvt", Operation::kConvert},   {"sub", Operation::kSubtract},    {"selp", Operation::kSelect},
    {"setp", Operation::kOrder},    {"and", Operation::kMix},         {"or", Operation::kMix},
    {"xor", Operation::kMix},       {"not", Operation::kMix},         {"shr", Operation::kMix},
    {"min", Operation::kMix},       {"max", Operation::kMix},         {"div", Operation::kMix},
    {"rem", Operation::kMix},       {"neg", Operation::kMix},         {"bfe", Operation::kMix},
    {"bfi", Operation::kMix}};

bool has(std::string_view opcode, std::string_view part) {
  return opcode.find(part) != std::string_view::npos;
}

std::string_view type_of(std::string_view opcode) { return opcode.substr(opcode.rfind('.') + 1); }

Operation operation_of(const Statement& statement, std::string_view mnemonic) {
  const auto* known = std::find_if(std::begin(kOperations), std::end(kOperations),
                                   [&](const auto& entry) { return entry.first == mnemonic; });
  if (known == std::end(kOperations) || type_of(statement.opcode).starts_with('f')) {
    return Operation::kUnknown;
  }
  if (known->second == Operation::kOrder) {
    const bool equality = has(statement.opcode, ".eq") || has(statement.opcode, ".ne");
    return equality ? Operation::kEquality : Operation::kOrder;
  }
  const bool product =
      known->second == Operation::kMultiply || known->second == Operation::kMultiplyAdd;
  return product && has(statement.opcode, ".hi") ? Operation::kMix : known->second;
}

class Decoder {
 public:
  explicit Decoder(std::span<const Declaration> parameters) {
    // Positions 1 to 256 are the constants, by their low byte.
    flow_.values.resize(1);
    for (int low = 0; low < 256; ++low) {
      add({.known_bits = Value::kAllBits,
           .offset = static_cast<std::uint8_t>(low),
           .written = true});
    }
    uniform_ = add({.written = true});
    index_ = add({.written = true, .varies = true});
    opaque_ = add({.written = true, .opaque = true});
    for (std::size_t at = 0; at < parameters.size() && at < INT16_MAX; ++at) {
      const bool pointer_sized = parameters[at].size == 8 && !parameters[at].array;
      named_[parameters[at].name] = !pointer_sized
                                        ? uniform_
                                        : add({.parameter = static_cast<std::int16_t>(at),
                                               .known_bits = Value::kAllBits,
                                               .written = true});
    }
  }

  Flow decode(std::string_view body) && {
    while (const std::optional<Statement> statement = take_statement(body)) {
      if (!statement->label.empty()) {
        flow_.steps.push_back({.operation = Operation::kLabel, .result = label(statement->label)});
      } else if (!statement->opcode.starts_with('.')) {
        decode(*statement);
      }
    }
    flow_.labels = labels_.size();
    return std::move(flow_);
  }

 private:
  std::uint32_t add(Value value) {
    flow_.values.push_back(value);
    return flow_.values.size() - 1;
  }

  std::uint32_t label(std::string_view name) {
    return labels_.emplace(name, labels_.size()).first->second;
  }

  std::uint32_t named(std::string_view name) {
    std::uint32_t& position = named_[name];
    if (position == 0) position = add({});
    return position;
  }

  std::uint32_t input(std::string_view operand) {
    if (operand.empty()) return 0;
    if (operand.front() != '%') {
      if (const auto number = parse_integer(operand)) return 1 + (*number & 0xff);
      return operand.front() == '{' ? opaque_ : named(operand);
    }
    if (operand.starts_with("%tid") || operand.starts_with("%ctaid")) return index_;
    if (operand.starts_with("%ntid") || operand.starts_with("%nctaid")) return uniform_;
    return named(operand);
  }

  // An operand such as "%r1", "{%r1, %r2}" or "%p1|%p2". Floats never become addresses.
  void write(std::string_view results, Step step) {
    const bool several = results.find_first_of("{|") != std::string_view::npos;
    if (several && step.operation != Operation::kUnknown) step.operation = Operation::kMix;
    for (std::string_view name; !(name = take_token(results)).empty();) {
      if (name.starts_with("%f") || (several && name.size() == 1)) continue;
      step.result = named(name);
      flow_.steps.push_back(step);
    }
  }

  // "[%rd1+16]"
  void access(std::string_view address, Bytes size, std::uint32_t guard) {
    take_token(address);
    const std::string_view base = take_token(address);
    std::optional<std::int64_t> displacement = 0;
    if (take_token(address) == "+") {
      address = address.substr(0, address.find(']'));
      displacement = parse_integer(take_operand(address));
    }
    if (!displacement || size < 2 || size > 64) return;
    flow_.steps.push_back({.operation = Operation::kAccess,
                           .size = static_cast<std::uint8_t>(size),
                           .displacement = static_cast<std::uint8_t>(*displacement),
                           .guard = guard,
                           .inputs = {input(base)}});
  }

  void decode_memory(Statement statement, std::uint32_t guard) {
    const std::string_view opcode = statement.opcode;
    const std::string_view first = take_operand(statement.operands);
    std::string_view address = first.starts_with('[') ? first : take_operand(statement.operands);
    Step load{.operation = Operation::kUnknown};
    if (has(opcode, ".param")) {
      take_token(address);
      load = {.operation = type_size(type_of(opcode)) == 8 ? Operation::kCopy : Operation::kMix,
              .inputs = {input(take_token(address))}};
    } else if (!has(opcode, ".shared") && !has(opcode, ".local") && !has(opcode, ".const")) {
      const Count lanes = has(opcode, ".v4")   ? 4
                          : has(opcode, ".v2") ? 2
                          : has(opcode, ".v8") ? 8
                                               : 1;
      access(address, lanes * type_size(type_of(opcode)), guard);
    }
    if (!first.starts_with('[')) write(first, load);
  }

  void decode(Statement statement) {
    const std::string_view mnemonic = statement.mnemonic();
    const std::uint32_t guard = input(statement.guard);
    std::string_view& operands = statement.operands;
    if (mnemonic == "ld" || mnemonic == "st" || mnemonic == "ldu" || mnemonic == "atom" ||
        mnemonic == "red") {
      decode_memory(statement, guard);
    } else if (mnemonic == "bra") {
      flow_.steps.push_back(
          {.operation = Operation::kBranch, .guard = guard, .result = label(take_token(operands))});
    } else if (mnemonic == "ret" || mnemonic == "exit" || mnemonic == "trap" || mnemonic == "brx") {
      flow_.steps.push_back({.operation = Operation::kReturn, .guard = guard});
    } else if (statement.opcode.starts_with("cp.async.c") && has(statement.opcode, ".global")) {
      take_operand(operands);
      const std::string_view source = take_operand(operands);
      access(source, parse_integer(take_operand(operands)).value_or(0), guard);
    } else if (!operands.starts_with("%f") && !operands.starts_with('[') && mnemonic != "call" &&
               !mnemonic.starts_with("bar")) {
      const std::string_view results = take_operand(operands);
      Step step{.operation = operation_of(statement, mnemonic), .guard = guard};
      if (step.operation != Operation::kUnknown) {
        for (std::uint32_t& position : step.inputs) position = input(take_operand(operands));
      }
      write(results, step);
    }
  }

  Flow flow_;
  std::uint32_t uniform_, index_, opaque_;
  std::unordered_map<std::string_view, std::uint32_t> named_;
  std::unordered_map<std::string_view, std::uint32_t> labels_;
};

}  // namespace

Flow decode_flow(std::string_view body, std::span<const Declaration> parameters) {
  return Decoder(parameters).decode(body);
}

}  // namespace gpuprobe::ptx
