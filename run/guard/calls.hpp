#pragma once

#include "run/guard/guard.hpp"

namespace gpuprobe {

// What the guard does about a CUDA function, besides reporting its failure.
struct Hooks {
  void (*after)(Guard&, const cupti::Call&, CallState&) = nullptr;
  // For the driver's launches, which are judged on entry. Absent when the call makes none.
  std::optional<LaunchCall> (*read_launch)(const cupti::Call&) = nullptr;
  // `after` has nothing to do for a launch that has settled and succeeds.
  bool is_launch = false;
  // For the calls that ask about a GPU. A failure of those is an answer, and is reported only if
  // it shows that the GPU cannot load a kernel.
  ReadQuery read_query = nullptr;
  // The first call that the CUDA runtime makes as it starts.
  bool starts_runtime = false;
};

using NamedHooks = std::pair<std::string_view, Hooks>;
std::optional<Hooks> find_hooks(std::span<const NamedHooks> table, std::string_view name);

// kOnSuccess<f> calls f after a call has succeeded, with as many of its arguments as f takes.
template <auto kFunction, class... Types>
void with_arguments(Guard& guard, const cupti::Call& call, CallState&) {
  if (!call.succeeded()) return;
  std::apply([&](auto... values) { kFunction(guard, call, values...); },
             call.arguments<Types...>());
}
template <auto kFunction, class... Types>
constexpr Hooks hooks_of(void (*)(Guard&, const cupti::Call&, Types...)) {
  return {with_arguments<kFunction, Types...>};
}
template <auto kFunction>
constexpr Hooks kOnSuccess = hooks_of<kFunction>(kFunction);

// A size_t argument, which may be anything if the program has a bug.
inline Bytes as_bytes(std::size_t size) {
  return static_cast<Bytes>(std::min<std::size_t>(size, kUnbounded));
}

// Absent for a function that the guard need not hear of. `name` is CUPTI's.
std::optional<Hooks> hooks_for(std::string_view name, const GuardSettings& settings);

}  // namespace gpuprobe
