#include <gtest/gtest.h>

#include <bit>

#include "core/search/tuner.hpp"
#include "core/suggest/planner.hpp"
#include "core/suggest/sectors.hpp"
#include "tests/support/recorded.hpp"
#include "tests/tuning/timed_kernels.hpp"

namespace gpuprobe::testing {
namespace {

// One row of shapes.tsv. tests/gpu/time_shapes.cu gives the order of its times.
struct TimedProblem {
  const Kernel& kernel;
  Dim3 elements;
  std::vector<double> times;

  double over_best(std::size_t place) const {
    double best = HUGE_VAL;
    for (const double time : times) best = time > 0 ? std::min(best, time) : best;
    return times.at(place) / best;
  }

  double over_best(const Dim3& block) const {
    std::size_t place = 0;
    for (Threads threads = 32; threads <= 1024; threads *= 2) {
      for (const Dim3& shape : shapes_of({}, threads, rank_of(elements))) {
        if (shape == block) return over_best(place);
        ++place;
      }
    }
    ADD_FAILURE() << to_text(block) << " was not timed";
    return HUGE_VAL;
  }
};

template <class Score>
Slowdown score_rows(const Kernels& kernels, const char* name, Score score) {
  std::vector<double> ratios;
  for (const Row& row : read_table("model/shapes.tsv")) {
    const auto kernel = kernels.find(row.at("kernel"));
    if (kernel == kernels.end()) continue;
    const std::vector<double> sides = numbers_in(row.at("elements"));
    const Dim3 elements{Count(sides[0]), Count(sides[1]), Count(sides[2])};
    ratios.push_back(
        score(TimedProblem{kernel->second, elements, numbers_in(row.at("microseconds"))}));
  }
  EXPECT_GE(ratios.size(), 3 * kernels.size());
  return summarize(ratios, name);
}

Plan plan_for(const Kernel& kernel, const Problem& problem) {
  Plan plan;
  const Planner planner = must(Planner::make(h100(), kernel, {}, volume(problem.elements)));
  EXPECT_EQ(planner.plan(problem, plan), Obstacle::kNone);
  return plan;
}

Slowdown score_model(const Kernels& kernels) {
  return score_rows(kernels, "model", [](const TimedProblem& timed) {
    return timed.over_best(plan_for(timed.kernel, {.elements = timed.elements}).block);
  });
}

Slowdown score_block(const Kernels& kernels, const Dim3& block) {
  return score_rows(kernels, to_text(block).c_str(),
                    [&](const TimedProblem& timed) { return timed.over_best(block); });
}

TEST(Shapes, AreNearTheBestOnKernelsThatTheModelWasNotFittedTo) {
  const Kernels kernels = kernels_of({"shapes_held_out"});
  const Slowdown model = score_model(kernels);
  EXPECT_LT(model.mean, 1.06);
  EXPECT_LT(model.worst, 1.5);
  EXPECT_LT(model.mean, score_block(kernels, {16, 16}).mean);
  EXPECT_LT(model.mean, score_block(kernels, {32, 8}).mean);
}

TEST(Shapes, AreNearTheBestOnKernelsThatTheModelWasFittedTo) {
  const Slowdown model = score_model(kernels_of({"shapes_fitted"}));
  EXPECT_LT(model.mean, 1.035);
  EXPECT_LT(model.worst, 1.5);
}

// As `tune -- COMMAND` searches, with the model as its prior and ten trials.
double tuned_over_best(const TimedProblem& timed) {
  const Planner planner = must(Planner::make(h100(), timed.kernel, {}, volume(timed.elements)));
  const auto alternatives = planner.alternatives({.elements = timed.elements});
  const double fastest = std::ranges::min(alternatives, {}, &Planner::Alternative::time).time;
  SearchSpace space(std::vector<std::string>{"x", "y", "z"});
  std::vector<Dim3> blocks;
  std::vector<Hint> hints;
  for (const auto& [block, time] : alternatives) {
    const std::vector<Level> levels{
        {cat(block.x), block.x}, {cat(block.y), block.y}, {cat(block.z), block.z}};
    hints.push_back({must(space.add(levels)), fastest / time});
    blocks.push_back(block);
  }
  Tuner tuner(space, blocks, 10, 0, hints);
  while (const auto next = tuner.next_trial())
    tuner.report(*next, timed.over_best(blocks[*next]), "");
  return tuner.best()->times[0];
}

TEST(Shapes, AreFoundInTenTrials) {
  EXPECT_LT(score_rows(kernels_of({"shapes_fitted"}), "tuned", tuned_over_best).mean, 1.015);
}

TEST(Shapes, AreTheHabitWithoutTheCode) {
  Kernel kernel = kernels_of({"shapes_fitted"}).at("plane_add");
  kernel.traits.reset();
  for (const Dim3& elements : {Dim3{64, 64}, Dim3{4096, 4096}, Dim3{256, 256, 256}})
    EXPECT_EQ(plan_for(kernel, {.elements = elements}).block, (Dim3{16, 16}));
  EXPECT_EQ(plan_for(kernel, {.elements = {4, 100000}}).block, (Dim3{4, 64}));
}

// Such a kernel takes its row from blockIdx.y alone, and would miss rows in a taller block.
TEST(Shapes, HaveNoThreadsAlongAnAxisThatTheCodeIgnores) {
  EXPECT_EQ(rank_of(plan_for(kernels_of({"first"}).at("saxpy"), {.elements = {10, 5000}}).block),
            1);
  EXPECT_EQ(
      plan_for(kernels_of({"shapes_fitted"}).at("plane_add"), {.elements = {4, 4, 5000}}).block.z,
      1);
}

TEST(Shapes, FollowStridesThatAreReadAlikeOnEveryArchitecture) {
  constexpr Bytes kFar = MemoryAccess::kFar;
  for (const char* file : {"shapes_sm86", "shapes_fitted", "shapes_sm120"}) {
    const Kernels kernels = kernels_of({file});
    const auto expect = [&](const char* name, const Dim3& stored, const Dim3& loaded) {
      const std::vector<MemoryAccess>& accesses = kernels.at(name).traits->accesses;
      ASSERT_EQ(accesses.size(), 2) << file << ' ' << name;
      EXPECT_EQ(to_text(accesses[0].strides), to_text(stored)) << file << ' ' << name;
      EXPECT_EQ(to_text(accesses[1].strides), to_text(loaded)) << file << ' ' << name;
    };
    expect("plane_transpose_scatter", {kFar, 4, 0}, {4, kFar, 0});
    expect("plane_transpose_doubles", {kFar, 8, 0}, {8, kFar, 0});
    expect("plane_gray", {1, kFar, 0}, {3, kFar, 0});
    expect("plane_tint", {16, kFar, 0}, {16, kFar, 0});
    expect("plane_box_blur", {4, kFar, 0}, {4, kFar, 0});
    expect("plane_life", {1, kFar, 0}, {1, kFar, 0});
    expect("volume_heat_z_first", {kFar, kFar, 4}, {kFar, kFar, 4});
  }
}

// Each block was timed with eight grids, of which the third fills the GPU once.
double grid_over_best(const TimedProblem& timed, Threads block, int doublings_of_grid = 0) {
  return timed.over_best(8 * std::countr_zero(std::uint64_t(block / 32)) + 2 + doublings_of_grid);
}

void expect_good_grids(const char* file, double most_mean) {
  const Kernels kernels = kernels_of({file});
  const Slowdown model = score_rows(kernels, "model", [](const TimedProblem& timed) {
    const Plan plan =
        plan_for(timed.kernel, {.elements = timed.elements,
                                .grid_stride = true,
                                .cooperative = timed.kernel.name.starts_with("cooperative")});
    EXPECT_EQ(plan.grid.x,
              std::min(132 * plan.blocks_per_sm, divide_up(timed.elements.x, plan.block.x)));
    return grid_over_best(timed, plan.block.x);
  });
  const Slowdown usual =
      score_rows(kernels, "256 threads, filling the GPU once",
                 [](const TimedProblem& timed) { return grid_over_best(timed, 256); });
  EXPECT_LT(model.mean, most_mean);
  EXPECT_LT(model.mean, usual.mean);
}

TEST(Grids, OfKernelsThatLoopOverTheirElementsAreNearTheBest) {
  expect_good_grids("grids", 1.08);
  expect_good_grids("grids_held_out", 1.1);
}

}  // namespace
}  // namespace gpuprobe::testing
