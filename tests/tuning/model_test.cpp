#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/base/text.hpp"
#include "core/kernel/traits.hpp"
#include "core/suggest/planner.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/recorded.hpp"
#include "tests/tuning/timed_kernels.hpp"

namespace gpuprobe::testing {
namespace {

Threads suggested(const Profile& gpu, const Kernel& kernel, Count elements) {
  Plan plan;
  EXPECT_EQ(must(Planner::make(gpu, kernel, {})).plan({.elements = {elements}}, plan),
            Obstacle::kNone);
  return plan.block.x;
}

template <class Chooser>
Slowdown slowdown_of(const Kernels& kernels, const char* chooser_name, Chooser choose) {
  std::vector<double> ratios;
  for (const Row& row : read_table("model/times.tsv")) {
    const auto kernel = kernels.find(row.at("kernel"));
    if (kernel == kernels.end()) continue;
    const std::vector<double> times = numbers_in(row.at("microseconds"));
    ratios.push_back(times.at(choose(kernel->second, row) / 32 - 1) / std::ranges::min(times));
  }
  EXPECT_EQ(ratios.size(), 7 * kernels.size());
  return summarize(ratios, chooser_name);
}

Slowdown model_slowdown(const Kernels& kernels) {
  return slowdown_of(kernels, "model", [gpu = h100()](const Kernel& kernel, const Row& row) {
    return suggested(gpu, kernel, std::stoll(row.at("elements")));
  });
}

Slowdown occupancy_api_slowdown(const Kernels& kernels) {
  return slowdown_of(kernels, "occupancy API", [](const Kernel&, const Row& row) {
    return std::stoll(row.at("occupancy_api_block"));
  });
}

// The worst case is ell_product, whose gathers share a cache in a way that the code does not show.
TEST(Model, BeatsTheOccupancyApiOnKernelsThatItWasNotFittedTo) {
  const Kernels kernels = kernels_of({"held_out"});
  const Slowdown model = model_slowdown(kernels);
  EXPECT_LT(model.mean, 1.065);
  EXPECT_LT(model.worst, 2.1);
  EXPECT_LT(model.mean, occupancy_api_slowdown(kernels).mean);
}

TEST(Model, IsNearTheBestBlockOnKernelsThatItWasFittedTo) {
  const Slowdown model = model_slowdown(kernels_of({"first", "fitted_1", "fitted_2", "fitted_3"}));
  EXPECT_LT(model.mean, 1.03);
  EXPECT_LT(model.worst, 1.3);
}

TEST(Model, BeatsTheOccupancyApiOnAverageEvenWithoutTheCode) {
  Kernels kernels = kernels_of({"first", "fitted_1", "fitted_2", "fitted_3"});
  for (auto& [name, kernel] : kernels) kernel.traits.reset();
  EXPECT_LT(model_slowdown(kernels).mean, occupancy_api_slowdown(kernels).mean);
}

TEST(Model, TellsKernelsApartOnAGpuOfUnknownSize) {
  const Kernels kernels = kernels_of({"first_sm86"});
  const Profile gpu = any_gpu("8.6");
  EXPECT_GE(suggested(gpu, kernels.at("histogram"), 1 << 24), 512);
  EXPECT_LE(suggested(gpu, kernels.at("ragged"), 1 << 24), 256);
  EXPECT_GE(suggested(gpu, kernels.at("saxpy"), 1 << 24), 128);
}

TEST(Traits, ShowTheSameStructureOnEveryArchitecture) {
  for (const char* file : {"first_sm86", "first", "first_sm120"}) {
    SCOPED_TRACE(file);
    const Kernels kernels = kernels_of({file});
    const auto traits = [&](const char* name) { return kernels.at(name).traits.value(); };
    EXPECT_EQ(traits("saxpy").per_thread.memory_accesses, 3);
    EXPECT_EQ(traits("saxpy").per_block.instructions, 0);
    EXPECT_EQ(traits("histogram").block_items, 256);
    EXPECT_GE(traits("histogram").per_block.block_atomics, 256);
    EXPECT_EQ(traits("histogram").per_thread.barriers, 2);
    EXPECT_GE(traits("pairs").per_thread.slow_math, 512);
    EXPECT_FALSE(traits("pairs").uneven);
    EXPECT_TRUE(traits("ragged").uneven);
  }
}

TEST(Traits, TellWhatABlockDoesOnceFromWhatEachThreadDoes) {
  const Kernels kernels = kernels_of({"fitted_1", "fitted_3"});
  EXPECT_EQ(kernels.at("sum_by_block").traits->first_warp.block_atomics, 1);
  EXPECT_EQ(kernels.at("global_bins").traits->per_thread.block_atomics, 0);
  EXPECT_EQ(kernels.at("scan").traits->tree_barriers, 2);
  EXPECT_GT(kernels.at("rank_in_block").traits->peer_instructions, 0);
  EXPECT_EQ(kernels.at("tiled_bodies").traits->peer_instructions, 0);
  EXPECT_GE(kernels.at("serial_setup").traits->first_warp.slow_math, 100);
}

TEST(Traits, AreUnknownBeforeVoltaAndBoundedForAnyBytes) {
  EXPECT_FALSE(read_traits(std::string(64, '\0'), 61));
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::string code(16 * 4096 + round, '\0');
    for (char& byte : code) byte = static_cast<char>(random());
    const CodeTraits traits = read_traits(code, round % 2 ? 86 : 120).value();
    EXPECT_EQ(traits.instructions, std::ssize(code) / 16);
    EXPECT_GE(traits.per_thread.instructions, 0);
  }
}

}  // namespace
}  // namespace gpuprobe::testing
