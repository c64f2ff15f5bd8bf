#pragma once

#include <unordered_map>

#include "core/kernel/ptx_syntax.hpp"

namespace gpuprobe::ptx {

// A module's functions and shared variables by name, as positions in its lists.
struct Names {
  explicit Names(const Module& module);

  std::unordered_map<std::string_view, std::uint32_t> functions;
  std::unordered_map<std::string_view, std::uint32_t> shared;
  // The first letters of the shared variables, each once.
  std::string shared_initials;
};

// What one function's own statements show.
struct Body {
  std::string hash;
  std::vector<std::uint32_t> callees;
  // The functions that it calls which may be CUDA's own.
  std::vector<std::string_view> called;
  std::vector<std::uint32_t> module_shared;
  std::vector<Declaration> own_shared;
  // The size of its local arrays.
  Bytes local = 0;
  // It calls through a register that only ever holds 0.
  bool calls_null = false;
  // It has a return, exit, trap, branch or call.
  bool ends = false;
  // It returns before it does anything.
  bool only_returns = false;
};

Body read_body(std::string_view text, const Names& names);

}  // namespace gpuprobe::ptx
