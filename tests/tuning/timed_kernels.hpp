#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "core/base/text.hpp"
#include "io/binary.hpp"
#include "tests/support/fixtures.hpp"

// The kernels in tests/fixtures/model, and their times on an H100.
namespace gpuprobe::testing {

using Kernels = std::map<std::string, Kernel>;

inline Kernels kernels_of(std::initializer_list<const char*> files) {
  Kernels kernels;
  for (const char* file : files) {
    const BinaryFile binary =
        must(read_binary(build_path(cat("test-kernels/model/", file, ".cubin")), {.traits = true}));
    for (const Kernel& kernel : binary.kernels) kernels[kernel.name] = kernel;
  }
  return kernels;
}

inline std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  for (const auto word : split(trim(text), ' ')) numbers.push_back(std::stod(std::string(word)));
  return numbers;
}

// Times over the best block's, across the recorded sizes of some kernels.
struct Slowdown {
  double mean = 1;
  double worst = 1;
};

inline Slowdown summarize(const std::vector<double>& ratios, const char* chooser_name) {
  Slowdown slowdown{.worst = std::ranges::max(ratios)};
  for (const double ratio : ratios) slowdown.mean *= std::pow(ratio, 1.0 / ratios.size());
  std::printf("%s: %.3f, and %.2f at worst\n", chooser_name, slowdown.mean, slowdown.worst);
  return slowdown;
}

}  // namespace gpuprobe::testing
