#pragma once

#include <cstdint>
#include <gpuprobe/result.hpp>
#include <vector>

#include "core/kernel/allowance.hpp"

namespace gpuprobe {

// In one image. A short file could otherwise ask for any amount of memory.
constexpr std::size_t kMostFunctions = 250'000;
Error too_many_functions();

// Which of a module's functions call which, by number. Not thread-safe.
class CallGraph {
 public:
  using Function = std::uint32_t;

  struct Reach {
    // The root first.
    std::vector<Function> functions;
    bool recursive = false;
  };

  CallGraph(std::size_t functions, Allowance& allowance)
      : callees_(functions), marks_(functions), allowance_(allowance) {}

  // Numbers outside the graph are ignored.
  void add_call(Function caller, Function callee);

  // All that can run under `root`.
  Result<Reach> reach(Function root);

 private:
  std::vector<std::vector<Function>> callees_;
  // For each function: 2n while walk n is inside it, and 2n + 1 afterwards.
  std::vector<std::uint32_t> marks_;
  std::uint32_t walks_ = 0;
  Allowance& allowance_;
};

}  // namespace gpuprobe
