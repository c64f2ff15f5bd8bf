#pragma once

#include <gpuprobe/types/spec.hpp>
#include <random>

#include "core/base/text.hpp"

namespace gpuprobe::testing {

// A small spec in A, B and C whose costs rise, fall and wrap round near every limit.
inline Spec random_spec(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto pick = [&](std::initializer_list<const char*> texts) {
    return std::string(texts.begin()[random() % texts.size()]);
  };
  const auto maybe = [&](std::initializer_list<const char*> texts) {
    return random() % 4 == 0 ? std::nullopt : std::optional(pick(texts));
  };
  Spec spec{.name = cat("random", seed)};
  spec.parameters = {{.name = "A", .min = 1, .max = 9 + random() % 20, .step = 1 + random() % 4},
                     {.name = "B", .min = 1, .max = 40, .power_of_two = true},
                     {.name = "C", .values = {3, 0, 7, 2}}};
  for (auto count = random() % 3; count > 0; --count) {
    spec.maximize.push_back(
        pick({"A", "B", "C", "-A", "-C", "A * B", "-abs(A - 7)", "-A // 3 % 4"}));
  }
  if (random() % 2 == 0) {
    spec.constraints = {
        pick({"A % 2 or C > 2", "C and A // C < 5", "2 <= B < A", "B not in (4, 32)"})};
  }
  spec.kernel.registers = pick({"32", "48", "72", "20 + A * 9", "255 - B * 7", "C * 40"});
  spec.kernel.static_shared = maybe({"1040", "B * 2048", "C * 8000"});
  spec.kernel.stack = maybe({"0", "4648", "A * A * 900", "2 ** C * 1000"});
  if (random() % 5 == 0) spec.kernel.launch_bounds = pick({"256", "B * 32"});
  SpecLaunch& launch = spec.launch;
  launch.block = {pick({"128", "B * 32", "A * 40", "B"}), pick({"1", "1", "C", "2"}),
                  pick({"1", "1", "1", "A * 3"})};
  launch.grid = {pick({"128", "A * 16", "B << 12", "A"}), pick({"1", "1", "1", "C * 20000 + 1"})};
  launch.dynamic_shared =
      maybe({"A * 8000", "A * B * 512", "A * 7919 % 13 * 20000", "99000 if C > 2 else 100"});
  launch.global_memory =
      maybe({"B << 30", "A * B * 100_000_000", "(30 - A) << 29", "max(A, B, C) << 28"});
  launch.cooperative = random() % 4 == 0;
  if (random() % 6 == 0) launch.cluster = {pick({"2", "B", "C"})};
  launch.non_portable_cluster = random() % 2 == 0;
  if (random() % 3 == 0) {
    spec.other_kernels = {
        {"second",
         {.registers = pick({"32", "A * 8"}), .stack = maybe({"16416", "C * 9000", "B * B * 100"})},
         {.grid = {"1"},
          .block = {pick({"1", "B * 32"})},
          .dynamic_shared = maybe({"C * 20000", "A * 3000"})}}};
  }
  if (random() % 3 == 0) {
    spec.memory = ProgramMemory{.module_globals = static_cast<Bytes>(random() % 900'000'000),
                                .calls_printf = random() % 2 == 0,
                                .calls_malloc = random() % 3 == 0};
    if (random() % 2 == 0) spec.memory->stack = 8192;
  }
  return spec;
}

}  // namespace gpuprobe::testing
