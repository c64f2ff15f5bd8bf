#pragma once

#include <gpuprobe/result.hpp>

#include "core/kernel/target.hpp"

// Splits PTX into functions and statements. Every view points into the text.
namespace gpuprobe::ptx {

// A variable or parameter.
struct Declaration {
  std::string_view name;
  Bytes size = 0;
  Bytes alignment = 1;
  bool array = false;
};

// Reads what follows the state space in ".shared .align 4 .b8 tile[1024]".
Declaration parse_declaration(std::string_view text);

struct Function {
  std::string_view name;
  bool entry = false;
  // Between the parentheses.
  std::string_view parameters;
  // Between the parameters and the body, such as ".maxntid 256, 1, 1".
  std::string_view directives;
  std::string_view body;
};

// A module-level variable that is defined here, in the .global or .const space.
struct Variable {
  // What follows the state space, with any initializer.
  std::string_view text;
  bool constant = false;
};

struct Module {
  // 90 for ISA 9.0.
  Count version = 0;
  Target target{.kind = ImageKind::kPtx};
  // Those with a body.
  std::vector<Function> functions;
  // Module-level .shared variables. A dynamic array has size 0.
  std::vector<Declaration> shared;
  std::vector<Variable> variables;
};

Result<Module> parse_module(std::string_view text);

struct Statement {
  // A label has only this.
  std::string_view label;
  // The register in "@%p1" or "@!%p1".
  std::string_view guard;
  // "ld.global.v4.u32" or ".shared".
  std::string_view opcode;
  std::string_view operands;

  // "ld" for "ld.global.v4.u32".
  std::string_view mnemonic() const { return opcode.substr(0, opcode.find('.', 1)); }
};

// These remove what they return from the front of `text`.
std::optional<Statement> take_statement(std::string_view& text);
// Up to a comma that is outside brackets, trimmed.
std::string_view take_operand(std::string_view& text);
// A name, number or directive, or else one character. Empty at the end.
std::string_view take_token(std::string_view& text);

// "12", "-4" or "0x1fU".
std::optional<std::int64_t> parse_integer(std::string_view token);

// 4 for "u32", 2 for "bf16"; 0 for anything that is no type.
Bytes type_size(std::string_view type);

}  // namespace gpuprobe::ptx
