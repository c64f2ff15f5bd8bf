#include "core/suggest/planner.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/rules/check.hpp"
#include "core/suggest/choices.hpp"
#include "io/json.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

Choice choice(ChoiceKind kind, Count block, std::string gpu = h100().name,
              std::optional<Count> size = {}) {
  return {.kernel = "k",
          .gpu = std::move(gpu),
          .size_class = size,
          .values = {{"block", block}},
          .kind = kind};
}

Plan planned(const std::vector<Choice>& choices, const Problem& problem = {.elements = {1 << 20}}) {
  Plan plan;
  EXPECT_EQ(must(Planner::make(h100(), h100_kernel("regs_b"), choices)).plan(problem, plan),
            Obstacle::kNone);
  return plan;
}

void expect_sound(const Profile& gpu, const Kernel& kernel, const Problem& problem,
                  const Plan& plan) {
  const Launch launch{.grid = plan.grid,
                      .block = plan.block,
                      .dynamic_shared = plan.dynamic_shared,
                      .opt_in = plan.dynamic_shared,
                      .cooperative = problem.cooperative};
  const CheckResult result = check_launch(gpu, kernel, launch);
  const Threads threads = volume(plan.block);
  bool sound =
      result.verdict == Verdict::kOk && result.blocks_per_sm == plan.blocks_per_sm &&
      (problem.multiple_of == 0 || threads % problem.multiple_of == 0) &&
      (problem.max_block == 0 || threads <= problem.max_block) &&
      plan.dynamic_shared == problem.shared_per_block + threads * problem.shared_per_thread &&
      (is_power_of_two(threads) || problem.any_block_size ||
       !is_power_of_two(problem.multiple_of) || plan.basis != Basis::kModel);
  for (int axis = 0; axis < 3 && !problem.grid_stride; ++axis) {
    sound &= plan.grid[axis] * plan.block[axis] >= problem.elements[axis];
  }
  ASSERT_TRUE(sound) << to_json(problem) << to_json(launch) << to_json(result);
}

TEST(Planner, EverySuggestionPassesTheCheckAndCoversTheProblem) {
  std::mt19937_64 random(2);
  const auto any_of = [&](std::initializer_list<Count> values) {
    return values.begin()[random() % values.size()];
  };
  const auto any_size = [&](int bits) {
    return 1 + static_cast<Count>(random() % (Count{1} << random() % bits));
  };
  int suggested = 0;
  for (const char* capability : {"2.0", "3.5", "6.2", "7.5", "8.6", "9.0", "12.0"}) {
    Profile gpu = any_gpu(capability);
    gpu.multiprocessors = any_of({1, 28, 132});
    for (const char* name :
         {"plain", "regs_a", "regs_e", "shared_48k", "bounds_200", "cluster_2x2"}) {
      Kernel kernel = h100_kernel(name);
      kernel.max_threads.reset();
      std::vector<Choice> stored;
      if (random() % 2 == 0)
        stored = {choice(ChoiceKind::kPinned, any_of({96, 512, 1024, 4096}), gpu.name),
                  choice(ChoiceKind::kBad, 256, gpu.name)};
      const Result<Planner> planner = Planner::make(gpu, kernel, stored);
      for (int i = 0; planner && i < 500; ++i) {
        const Problem problem{
            .elements = {any_size(i % 3 == 0 ? 44 : 20), i % 3 == 0 ? 1 : any_size(24),
                         i % 3 == 2 ? any_size(20) : 1},
            .multiple_of = any_of({0, 0, 0, 8, 64, 96, 7}),
            .max_block = any_of({0, 0, 0, 20, 100, 512}),
            .shared_per_thread = any_of({0, 0, 0, 4, 200, 3000}),
            .shared_per_block = any_of({0, 0, 0, 100, 60000}),
            .grid_stride = random() % 3 == 0,
            .cooperative = random() % 5 == 0,
            .any_block_size = random() % 3 == 0};
        Plan plan;
        if (planner->plan(problem, plan) != Obstacle::kNone) continue;
        ++suggested;
        ASSERT_NO_FATAL_FAILURE(expect_sound(gpu, kernel, problem, plan));
        ASSERT_TRUE(stored.empty() || plan.block != Dim3{256});
        Plan alone;
        ASSERT_EQ(
            must(Planner::make(gpu, kernel, stored, volume(problem.elements))).plan(problem, alone),
            Obstacle::kNone);
        ASSERT_EQ(std::tie(alone.grid, alone.block, alone.dynamic_shared, alone.basis),
                  std::tie(plan.grid, plan.block, plan.dynamic_shared, plan.basis));
      }
    }
  }
  EXPECT_GT(suggested, 5000);
}

TEST(Planner, SaysWhyThereIsNoLaunch) {
  const Planner planner = must(Planner::make(h100(), h100_kernel("plain"), {}));
  Plan plan;
  constexpr Count kMost = Count{2147483647} * 1024;
  EXPECT_EQ(planner.plan({.elements = {0}}, plan), Obstacle::kEmpty);
  EXPECT_EQ(planner.plan({.elements = {5, 0}}, plan), Obstacle::kEmpty);
  EXPECT_EQ(planner.plan({.elements = {-1}}, plan), Obstacle::kNegative);
  EXPECT_EQ(planner.plan({.elements = {kMost}}, plan), Obstacle::kNone);
  EXPECT_EQ(planner.plan({.elements = {kMost + 1}}, plan), Obstacle::kTooLarge);
  EXPECT_EQ(planner.plan({.elements = {kUnbounded}, .grid_stride = true}, plan), Obstacle::kNone);
  EXPECT_EQ(planner.plan({.elements = {1, Count{65535} * 1024}}, plan), Obstacle::kNone);
  EXPECT_EQ(planner.plan({.elements = {1 << 20}, .cooperative = true}, plan),
            Obstacle::kNotResident);
  EXPECT_EQ(planner.plan({.elements = {9}, .shared_per_block = 232449}, plan),
            Obstacle::kSharedMemory);
  EXPECT_EQ(planner.plan({.elements = {9}, .multiple_of = 64, .max_block = 63}, plan),
            Obstacle::kNoBlock);
}

TEST(Planner, PinnedBeatsMeasuredBeatsTransferred) {
  std::vector stored{choice(ChoiceKind::kMeasured, 64, "NVIDIA A100")};
  EXPECT_EQ(planned(stored).basis, Basis::kTransferred);
  stored.push_back(choice(ChoiceKind::kMeasured, 160, h100().name, size_class_of(1 << 20)));
  EXPECT_EQ(planned(stored).basis, Basis::kMeasured);
  EXPECT_EQ(planned(stored).block.x, 160);
  stored.push_back(choice(ChoiceKind::kPinned, 32, "sm_90"));
  EXPECT_EQ(planned(stored).basis, Basis::kPinned);
  EXPECT_EQ(planned(stored).block.x, 32);
}

TEST(Planner, ABanCoversOnlyTheBlockOfItsOwnShape) {
  std::vector stored{choice(ChoiceKind::kPinned, 16, "sm_90"),
                     choice(ChoiceKind::kBad, 16, "sm_90")};
  stored[0].values["block_y"] = 16;
  Plan plan;
  must(Planner::make(h100(), h100_kernel("plain"), stored)).plan({.elements = {512, 512}}, plan);
  EXPECT_EQ(plan.block, (Dim3{16, 16}));
  EXPECT_EQ(plan.basis, Basis::kPinned);
  stored[1].values["dynamic_shared"] = 1024;
  const Bans bans = Bans::of_kernel(bans_for(stored, h100(), std::nullopt));
  EXPECT_TRUE(bans.covers(std::array<Count, 4>{16, 1, 1, 1024}));
  EXPECT_TRUE(bans.covers(std::array<Count, 3>{16, 1, 1}));
  EXPECT_FALSE(bans.covers(std::array<Count, 4>{16, 1, 1, 0}));
  EXPECT_FALSE(bans.covers(std::array<Count, 4>{16, 16, 1, 1024}));
}

TEST(Planner, WithNoSizeAMeasurementOnThisGpuIsMeasuredAndAPinForOneSizeIsNotServed) {
  const std::vector stored{choice(ChoiceKind::kMeasured, 64, "NVIDIA A100"),
                           choice(ChoiceKind::kPinned, 32, h100().name, 20),
                           choice(ChoiceKind::kMeasured, 160, h100().name, 24),
                           choice(ChoiceKind::kMeasured, 96, h100().name, 10)};
  const std::vector<RankedChoice> ranked = rank_choices(stored, h100(), std::nullopt);
  ASSERT_EQ(ranked.size(), 3);
  EXPECT_EQ(ranked[0].choice, &stored[2]);
  EXPECT_EQ(ranked[0].basis, Basis::kMeasured);
  EXPECT_EQ(ranked[2].basis, Basis::kTransferred);
  EXPECT_EQ(rank_choices(stored, h100(), 12)[0].basis, Basis::kTransferred);
}

TEST(Planner, RememberedAnswersAreThoseOfAFullSearchInAnyOrder) {
  std::mt19937_64 random(3);
  const Planner planner = must(Planner::make(h100(), h100_kernel("regs_a"), {}));
  // A cluster of one changes no answer, and turns the shortcuts off.
  Kernel clustered = h100_kernel("regs_a");
  clustered.cluster = Dim3{};
  const Planner searcher = must(Planner::make(h100(), clustered, {}));
  for (int i = 0; i < 20000; ++i) {
    const Problem problem{.elements = {1 + Count(random() % (Count{2} << random() % 30))},
                          .multiple_of = Count{32} << random() % 3,
                          .max_block = Count{1024} >> random() % 3,
                          .shared_per_thread = 300 + 100 * Count(random() % 4),
                          .shared_per_block = 40000 * Count(random() % 2),
                          .grid_stride = random() % 2 == 0,
                          .any_block_size = random() % 2 == 0};
    Plan first;
    Plan again;
    Plan searched;
    ASSERT_EQ(planner.plan(problem, first), Obstacle::kNone);
    ASSERT_TRUE(planner.shortcuts().plan(problem, again));
    ASSERT_EQ(searcher.plan(problem, searched), Obstacle::kNone);
    for (const Plan& plan : {first, again}) {
      ASSERT_TRUE(plan.block == searched.block && plan.grid == searched.grid &&
                  plan.blocks_per_sm == searched.blocks_per_sm)
          << to_json(problem);
    }
  }
}

TEST(Planner, AStoredValueThatBreaksARuleOrAConstraintIsNotServed) {
  EXPECT_EQ(planned({choice(ChoiceKind::kPinned, 1024)}).basis, Basis::kModel);
  EXPECT_EQ(planned({choice(ChoiceKind::kPinned, 512)}, {.elements = {99}, .max_block = 256}).basis,
            Basis::kModel);
  EXPECT_EQ(
      planned({choice(ChoiceKind::kPinned, 384)}, {.elements = {99}, .max_block = 400}).block.x,
      384);
}

TEST(Planner, AStoredShapeServesOnlyItsOwnRank) {
  Choice tile = choice(ChoiceKind::kMeasured, 32);
  tile.values["block_y"] = 16;
  EXPECT_EQ(planned({tile}, {.elements = {1024, 1024}}).block, (Dim3{32, 16}));
  const Plan line = planned({tile});
  EXPECT_EQ(line.basis, Basis::kModel);
  EXPECT_EQ(line.grid.x * volume(line.block), 1 << 20);

  Choice row = choice(ChoiceKind::kMeasured, 128);
  row.dimensions = 1;
  EXPECT_EQ(planned({tile, row}).block, Dim3{128});
  EXPECT_EQ(planned({row}, {.elements = {1024, 1024}}).basis, Basis::kModel);
}

TEST(Planner, ABannedBlockIsNeverServed) {
  const Threads favourite = planned({}).block.x;
  EXPECT_NE(planned({choice(ChoiceKind::kBad, favourite), choice(ChoiceKind::kPinned, favourite)})
                .block.x,
            favourite);
}

}  // namespace
}  // namespace gpuprobe::testing
