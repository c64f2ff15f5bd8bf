#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/text.hpp"
#include "core/search/tuner.hpp"
#include "io/file.hpp"
#include "io/tuner_results.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {
namespace {

// Every x and y from 1 to `side`.
SearchSpace square_space(int side) {
  SearchSpace space(std::vector<std::string>{"x", "y"});
  for (int i = 0; i < side * side; ++i) {
    const int x = i / side + 1;
    const int y = i % side + 1;
    must(space.add(std::vector<Level>{{cat(x), x}, {cat(y), y}}));
  }
  return space;
}

// `time` takes x and y.
template <class Function>
Tuner search(const SearchSpace& space, std::size_t budget, std::uint64_t seed, Function time) {
  Tuner tuner(space, {}, budget, seed);
  while (const auto next = tuner.next_trial())
    tuner.report(*next, time(*space.value(*next, 0).number, *space.value(*next, 1).number),
                 "failed");
  return tuner;
}

std::vector<std::size_t> order_of(const Tuner& tuner) {
  std::vector<std::size_t> order;
  for (const Tried& one : tuner.tried()) order.push_back(one.candidate);
  return order;
}

double bowl(double x, double y) {
  return 1 + std::pow(std::log(x / 43), 2) + std::pow(std::log(y / 11), 2);
}

TEST(Search, FindsAnOptimumThatItsRulesOfThumbPointAwayFrom) {
  const SearchSpace space = square_space(64);
  for (int seed = 0; seed < 5; ++seed)
    EXPECT_LT(search(space, 100, seed, bowl).best()->times[0], 1.02);
}

// Every candidate of examples/tune/matmul.toml, as an H100 ran it. No setting was chosen on it.
TEST(Search, ComesNearTheBestOfAMeasuredSpaceIn35Trials) {
  const TunerResults matmul = must(read_tuner_results(
      must(read_text(source_path("tests/fixtures/tuners/matmul_h100.json"), kMiB))));
  double optimum = HUGE_VAL;
  for (const auto& outcome : matmul.outcomes)
    optimum = std::min(optimum, outcome.time_ms.value_or(HUGE_VAL));
  double score = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Tuner tuner(matmul.space, conventional_blocks(matmul.space), 35, seed);
    while (const auto next = tuner.next_trial())
      tuner.report(*next, matmul.outcomes[*next].time_ms, "");
    score += optimum / tuner.best()->times[0] / 20;
  }
  EXPECT_GT(score, 0.95);
}

// The hints are the speeds of another function.
template <class Function>
double best_with_prior(std::size_t budget, std::size_t every, Function elsewhere) {
  const SearchSpace space = square_space(64);
  const auto at = [&](auto time, std::size_t i) {
    return time(*space.value(i, 0).number, *space.value(i, 1).number);
  };
  std::vector<Hint> hints;
  for (std::size_t i = 0; i < space.size(); i += every) hints.push_back({i, 1 / at(elsewhere, i)});
  Tuner tuner(space, {}, budget, 0, hints);
  while (const auto next = tuner.next_trial()) tuner.report(*next, at(bowl, *next), "");
  return tuner.best()->times[0];
}

TEST(Search, GainsFromAPriorThatIsNearAndRecoversFromOneThatMisleads) {
  const auto near = [](double x, double y) { return bowl(x * 1.1, y / 1.1); };
  EXPECT_LT(best_with_prior(10, 1, near), 1.03);
  EXPECT_LT(best_with_prior(10, 37, near), 1.06);
  EXPECT_LT(best_with_prior(100, 1, [](double x, double y) { return bowl(y, x); }), 1.03);
}

TEST(Search, RepeatsItselfForOneSeedAndNeverRepeatsACandidate) {
  const SearchSpace space = square_space(16);
  const auto order = order_of(search(space, 250, 1, bowl));
  EXPECT_EQ(std::set(order.begin(), order.end()).size(), 250);
  EXPECT_EQ(order, order_of(search(space, 250, 1, bowl)));
  EXPECT_NE(order, order_of(search(space, 250, 2, bowl)));
}

TEST(Search, SpendsTrialsOnFailuresAndLearnsToAvoidThem) {
  const Tuner tuner = search(square_space(64), 60, 3, [](double x, double y) {
    return x > 50 || y > 24 ? std::nullopt : std::optional(bowl(x, y));
  });
  const auto failures = std::ranges::count(tuner.tried(), "failed", &Tried::failure);
  EXPECT_EQ(tuner.tried().size(), 60);
  EXPECT_GT(failures, 0);
  // Seven in ten of the space fail.
  EXPECT_LT(failures, 30);
}

TEST(Search, HasNoBestWhenEverythingFailsAndCopesWithEqualTimes) {
  const SearchSpace space = square_space(8);
  EXPECT_EQ(search(space, 20, 0, [](double, double) { return std::nullopt; }).best(), nullptr);
  EXPECT_EQ(search(space, 20, 0, [](double, double) { return 2.0; }).tried().size(), 20);
  EXPECT_EQ(search(square_space(1), 20, 0, bowl).tried().size(), 1);
}

// Returns the winner, and counts the runs.
std::size_t race(const std::vector<double>& truth, double noise, int seed, int& runs,
                 bool& settled) {
  const SearchSpace space = square_space(2);
  Tuner tuner(space, {}, 4, 0);
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> error(-noise, noise);
  const auto run = [&](std::size_t i) {
    ++runs, tuner.report(i, truth[i] * (1 + error(random)), "");
  };
  while (const auto next = tuner.next_trial()) run(*next);
  while (const auto next = tuner.next_repeat()) run(*next);
  settled = tuner.settled();
  return tuner.best()->candidate;
}

TEST(Race, RepeatsUntilNoiseCannotChangeTheWinner) {
  int quiet_runs = 0;
  int noisy_runs = 0;
  int right = 0;
  bool settled = false;
  for (int seed = 0; seed < 100; ++seed) {
    EXPECT_EQ(race({1.04, 1, 1.05, 3}, 0.001, seed, quiet_runs, settled), 1);
    EXPECT_TRUE(settled);
    right += race({1.04, 1, 1.05, 3}, 0.05, seed, noisy_runs, settled) == 1;
  }
  EXPECT_EQ(quiet_runs, 100 * 10);
  EXPECT_GT(noisy_runs, 2 * quiet_runs);
  EXPECT_GE(right, 98);
}

TEST(Race, EndsAndSaysSoWhenTheNoiseIsTooHigh) {
  int runs = 0;
  bool settled = true;
  race({1, 1, 1, 1}, 0.5, 0, runs, settled);
  EXPECT_FALSE(settled);
  EXPECT_LE(runs, 4 * 30);
}

TEST(Race, ACandidateThatFailsOnceNeverWins) {
  const SearchSpace space = square_space(2);
  Tuner tuner(space, {}, 4, 0);
  tuner.report(0, 1.0, "");
  tuner.report(1, 2.0, "");
  tuner.report(0, std::nullopt, "wrong result");
  tuner.report(0, 1.0, "");
  EXPECT_EQ(tuner.best()->candidate, 1);
}

}  // namespace
}  // namespace gpuprobe::testing
