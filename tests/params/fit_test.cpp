#include "core/spec/fit.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <tuple>

#include "core/base/numbers.hpp"
#include "core/device/catalog.hpp"
#include "core/rules/check.hpp"
#include "core/rules/memory_account.hpp"
#include "io/spec_file.hpp"
#include "tests/params/random_spec.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string evaluated(std::string_view text) {
  const std::vector<std::string> names{"x", "tile"};
  const Result<Expression> expression = Expression::parse(text, names);
  if (!expression) return expression.error().message;
  const char* fault = nullptr;
  const std::int64_t value = expression->evaluate(Point{7, 0}, fault);
  return fault != nullptr ? fault : cat(value);
}

TEST(Expression, ValuesAreThoseOfPython) {
  for (const auto& [text, value] : {std::pair{"1 + 2 * 3 - 4 - 1", "2"},
                                    {"-x // 2", "-4"},
                                    {"-x % 3", "2"},
                                    {"x % -3", "-2"},
                                    {"-2 ** 2", "-4"},
                                    {"2 ** 3 ** 2", "512"},
                                    {"1 << 2 + 1", "8"},
                                    {"-x >> 99", "-1"},
                                    {"x & 3 == 3", "1"},
                                    {"~x | 1 ^ 3", "-6"},
                                    {"1 < x <= 6", "0"},
                                    {"3 > 2 > 1 != 0", "1"},
                                    {"not x == 1", "1"},
                                    {"tile or x", "7"},
                                    {"tile and x // tile", "0"},
                                    {"1 if tile else 2 if x else 3", "2"},
                                    {"x in (1, 7,)", "1"},
                                    {"x not in [7]", "0"},
                                    {"min(x, 9, 3) + max(1, 2) + abs(-x)", "12"},
                                    {"0x10 + 1_000 + 48K + True", "50169"},
                                    {"(-2) ** 63", "-9223372036854775808"},
                                    {"((-2) ** 63) % -1", "0"}}) {
    EXPECT_EQ(evaluated(text), value) << text;
  }
}

TEST(Expression, MistakesAreNamed) {
  for (const char* text : {"2 ** 63", "1 << 63", "1 << 64", "x << 62", "2 ** 62 + 2 ** 62",
                           "(-2) ** 63 // -1", "abs((-2) ** 63)", "x ** 99999999999"}) {
    EXPECT_EQ(evaluated(text), "overflows 64 bits") << text;
  }
  for (const auto& [text, message] : {std::pair{"x % tile", "divides by zero"},
                                      {"x / 2", "write '//' for '/'"},
                                      {"x && 1", "write 'and' for '&&'"},
                                      {"(x + 1", "')' is missing"},
                                      {"x +", "it ends too soon"},
                                      {"x 1", "unexpected '1'"},
                                      {"1.5", "'1.5' is not a whole number"},
                                      {"tiel", "no parameter is named 'tiel'; did you mean 'tile'"},
                                      {"sqrt(x)", "no function"}}) {
    EXPECT_THAT(evaluated(text), StartsWith(message));
  }
  EXPECT_THAT(evaluated(std::string(500, '(')), HasSubstr("nested more than 50"));
  EXPECT_THAT(evaluated(std::string(1001, '1')), HasSubstr("more than 1000 characters"));
  std::string doubling = "x";
  for (int i = 0; i < 40; ++i) doubling = cat("0 < (", doubling, ") < 9");
  EXPECT_THAT(evaluated(doubling), HasSubstr("over 4000 steps"));
}

Spec hvm() { return must(read_spec(source_path("examples/hvm.toml"))); }
Profile card(std::string_view name) { return must(find_model(name)); }
FitResult fit_one(const Spec& spec, const Profile& gpu) {
  return must(fit(spec, {&gpu, 1})).results[0];
}

std::string mistake_in(std::string_view toml) {
  const Result<Spec> spec = parse_spec(toml);
  return spec ? error_of(fit(*spec, catalog().first(1))) : spec.error().message;
}

TEST(SpecFile, AMistakeIsReportedWithItsLine) {
  const std::string head = "[parameters]\nN = { min = 0, max = 9 }\n";
  for (const auto& [rest, message] :
       {std::pair{"M = { min = 1, max = }", "line 3: "},
        {"M = { min = 2, max = 1 }", "line 3: parameters.M: min 2 is above max 1"},
        {"M = { min = 1, max = 9, step = 0 }", "line 3: parameters.M: step must be"},
        {"M = { min = 5, max = 7, power_of_two = true }", "line 3: parameters.M: no power of two"},
        {"[= 1", "line 3: "},
        {"\u00e9 = 1 \u00d7 2", "line 3: "},
        {"M = [}", "line 3: "},
        {"M = []", "line 3: parameters.M: give a list"},
        {"M = [1.5]", "line 3: expected a whole number"},
        {"M = { min = 1, max = 1e12 }", "line 3: parameters.M: this makes more than the limit"},
        {"'a b' = 1", "line 3: 'a b' cannot name a parameter"},
        {"[launch]\ndynamic_shard = 1", "line 4: unknown key 'dynamic_shard'; did you mean"},
        {"[launch]\n\nblock = 'K'", "line 5: launch.block 'K': no parameter is named 'K'"},
        {"[launch]\nblock = '64 // N'", "line 4: launch.block '64 // N' divides by zero at N=0"},
        {"[launch]\ngrid = 'N - 1'", "line 4: launch.grid 'N - 1' is negative at N=0"},
        {"[launch]\nconstraints = ['N',\n'N << 62']", "line 5: constraints[1] 'N << 62' overflows"},
        {"[kernel]\nfile = '/no/such'", "line 4: "}}) {
    EXPECT_THAT(mistake_in(head + rest), StartsWith(message));
  }
  EXPECT_THAT(mistake_in(""), HasSubstr("[parameters] table is missing"));
}

TEST(SpecFile, ParametersKeepTheirOrderAndTuningIsPassedOver) {
  const Spec spec = must(parse_spec(
      "[parameters]\nZ = [2, 1]\nA = '48K'\n[kernel]\nsource = 'a.cu'\n[tune.x]\ny = 1\n"));
  EXPECT_EQ(spec.parameters.at(0).name, "Z");
  EXPECT_EQ(spec.parameters.at(1).values, std::vector<std::int64_t>{49152});
}

TEST(Fit, HvmGetsTheValuesThatItsUsersNeeded) {
  const std::vector gpus{card("1080 ti"), card("1050 ti"), card("3060 laptop"), card("2080 ti")};
  const FitResponse response = must(fit(hvm(), gpus));
  std::vector<std::string> values;
  for (const FitResult& result : response.results) values.push_back(to_text(result.values));
  EXPECT_THAT(values, ::testing::ElementsAre("G=536870912 L=3968", "G=268435456 L=3968",
                                             "G=268435456 L=8192", "G=536870912 L=5248"));
  EXPECT_EQ(to_text(response.common), "G=268435456 L=3968");
  EXPECT_EQ(response.results[0].opt_in, std::nullopt);
  EXPECT_EQ(response.results[2].opt_in, 98304);
  EXPECT_EQ(response.results[0].limited_by.at("L"), "shared-memory/too-large");
  EXPECT_EQ(response.results[0].limited_by.at("G"), "range");
  EXPECT_EQ(response.results[1].limited_by.at("G"), "global-memory/too-large");
}

// HVM's first thread allocates the entries from L up to G / 16384, and spins if there are none.
TEST(Fit, HvmGetsNoValuesThatHangHoweverLittleMemoryIsFree) {
  std::vector<Profile> gpus(catalog().begin(), catalog().end());
  for (const char* name : {"1080 ti", "3060 laptop", "rtx 4090"}) {
    for (Bytes free = 256 * kMiB; free <= 5 * kGiB; free += 128 * kMiB)
      gpus.emplace_back(card(name)).free_memory = free;
  }
  Count held_back = 0;
  for (const FitResult& result : must(fit(hvm(), gpus)).results) {
    if (result.verdict != Verdict::kOk) continue;
    EXPECT_GT(result.values.at("G"), 16384 * result.values.at("L")) << result.gpu;
    held_back += result.limited_by.at("L") == "constraint";
  }
  EXPECT_GT(held_back, 20);
}

TEST(Fit, WhatOnlyAnUnknownFactWouldLimitIsLeftOut) {
  const FitResponse response = must(fit(hvm(), std::vector{any_gpu("7.5"), card("1080 ti")}));
  EXPECT_EQ(to_text(response.results[0].values), "L=5248");
  EXPECT_EQ(response.results[0].verdict, Verdict::kUnknown);
  EXPECT_EQ(to_text(response.common), "L=3968");
  EXPECT_EQ(to_text(fit_one(hvm(), {.name = "unknown"}).values), "");
}

TEST(Fit, WithoutARegisterCountOnlyBlocksThatAlwaysFitAreChosen) {
  const Spec spec =
      must(parse_spec("[parameters]\nB = {min = 1, max = 1024}\n[launch]\nblock = 'B'"));
  const FitResult result = fit_one(spec, h100());
  EXPECT_EQ(to_text(result.values), "B=256");
  EXPECT_EQ(result.limited_by.at("B"), "unchecked");
}

TEST(Fit, WhenNothingFitsTheLimitAndTheNearestMissAreNamed) {
  Spec spec = hvm();
  spec.parameters[0].min = 4096;
  const FitResult result = fit_one(spec, card("1080 ti"));
  EXPECT_EQ(result.verdict, Verdict::kFails);
  EXPECT_TRUE(result.values.empty());
  EXPECT_EQ(result.nearest.at("L"), 4096);
  EXPECT_THAT(*result.reason, HasSubstr("(49152 bytes; the limit is 48112)"));
  spec.constraints = {"L < 0"};
  EXPECT_THAT(*fit_one(spec, h100()).reason, HasSubstr("constraints"));
}

// Tries every point with the rules, and shares nothing with the solver but the expressions.
Values brute_force(const Spec& spec, std::span<const Profile> gpus) {
  const CompiledSpec compiled = must(CompiledSpec::of(spec));
  const std::vector<Domain>& domains = compiled.domains();
  Values best;
  Point record;
  for (Count n = 0; n < compiled.combinations(); ++n) {
    Point point;
    for (Count rest = n; const Domain& domain : domains) {
      point.push_back(domain[rest % domain.size()]);
      rest /= domain.size();
    }
    if (must(compiled.broken_constraint(point)) != nullptr) continue;
    Point score;
    const char* fault = nullptr;
    for (const Formula& f : compiled.objectives())
      score.push_back(f.expression.evaluate(point, fault));
    score.insert(score.end(), point.begin(), point.end());
    if (score < record) continue;
    const Demand d = must(compiled.demand_of(point));
    Kernel kernel{.registers = d.slots[Demand::kRegisters],
                  .static_shared = d.slots[Demand::kStaticShared],
                  .stack = d.slots[Demand::kStack]};
    if (spec.kernel.launch_bounds) kernel.launch_bounds = d.slots[Demand::kLaunchBounds];
    Launch launch{.grid = d.dimensions(Demand::kGrid),
                  .block = d.dimensions(Demand::kBlock),
                  .dynamic_shared = d.slots[Demand::kDynamicShared],
                  .opt_in = d.slots[Demand::kDynamicShared],
                  .non_portable_cluster = spec.launch.non_portable_cluster,
                  .cooperative = spec.launch.cooperative,
                  .global_memory = d.slots[Demand::kGlobalMemory]};
    if (!spec.launch.cluster.empty()) launch.cluster = d.dimensions(Demand::kCluster);
    launch.memory = spec.memory.value_or(ProgramMemory{});
    std::vector<std::pair<Kernel, Launch>> launches;
    for (const KernelDemand& other : d.others) {
      const Bytes shared = other.slots[Demand::kDynamicShared];
      launches.push_back({{.registers = other.slots[Demand::kRegisters],
                           .static_shared = 0,
                           .stack = other.slots[Demand::kStack]},
                          {.block = other.dimensions(Demand::kBlock),
                           .dynamic_shared = shared,
                           .opt_in = shared}});
      add_launch(*launch.memory, launches.back().first);
    }
    launches.emplace_back(kernel, launch);
    if (std::ranges::all_of(gpus, [&](const Profile& gpu) {
          return std::ranges::all_of(launches, [&](const auto& one) {
            return check_launch(gpu, one.first, one.second, {.describe = false}).verdict ==
                   Verdict::kOk;
          });
        })) {
      record = score;
      best = compiled.values_of(point);
    }
  }
  return best;
}

TEST(Fit, EqualsBruteForceOnRandomSpecs) {
  int solved = 0;
  for (std::uint32_t seed = 0; seed < 600; ++seed) {
    const Spec spec = random_spec(seed);
    std::vector<Profile> gpus;
    for (std::size_t i = 0; i < 4; ++i)
      gpus.push_back(catalog()[(seed * 7 + i * 41) % catalog().size()]);
    const FitResponse response = must(fit(spec, gpus));
    bool sure = true;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      const FitResult& result = response.results[i];
      const bool ok = result.verdict == Verdict::kOk;
      ASSERT_EQ(ok ? result.values : Values{}, brute_force(spec, {&gpus[i], 1})) << seed;
      sure = sure && result.verdict != Verdict::kUnknown;
      solved += ok ? 1 : 0;
    }
    ASSERT_TRUE(!sure || response.common == brute_force(spec, gpus)) << seed;
  }
  EXPECT_GT(solved, 1100);
}

Choice choice_of(ChoiceKind kind, std::string gpu, Values values) {
  return {
      .spec = "hvm.evaluator", .gpu = std::move(gpu), .values = std::move(values), .kind = kind};
}

TEST(Resolve, StoredValuesComeInOrderAndOnlyWhereTheyLaunch) {
  Profile gpu = card("2080 ti");
  std::vector<Choice> choices;
  const auto answer = [&] {
    const FitResult result = must(resolve(hvm(), {&gpu, 1}, {choices})).results[0];
    return cat(name_of(*result.basis), ' ', to_text(result.values));
  };
  choices.push_back(choice_of(ChoiceKind::kMeasured, "H100", {{"L", 8192}, {"G", 1 << 28}}));
  EXPECT_EQ(answer(), "model G=536870912 L=5248");
  choices.push_back(choice_of(ChoiceKind::kMeasured, "T4", {{"L", 2048}, {"G", 1 << 27}}));
  EXPECT_EQ(answer(), "transferred G=134217728 L=2048");
  choices.push_back(choice_of(ChoiceKind::kMeasured, gpu.name, {{"L", 2560}, {"G", 1 << 27}}));
  EXPECT_EQ(answer(), "measured G=134217728 L=2560");
  choices.push_back(choice_of(ChoiceKind::kPinned, "sm_75", {{"L", 1280}, {"G", 1 << 29}}));
  EXPECT_EQ(answer(), "pinned G=536870912 L=1280");
  gpu.free_memory = 5 * kGiB;
  EXPECT_EQ(answer(), "measured G=134217728 L=2560");
  choices.push_back(choice_of(ChoiceKind::kBad, "sm_75", {{"G", 1 << 27}}));
  choices.push_back(choice_of(ChoiceKind::kBad, gpu.name, {{"L", 5248}}));
  EXPECT_EQ(answer(), "model G=268435456 L=5120");
}

// Each value has a time on some of the GPUs. The times are few, so that many are equal.
TEST(Resolve, CommonValuesWereMeasuredOnMostGpusAndSlowTheirWorstLeast) {
  const Spec spec =
      must(parse_spec("name = 'hvm.evaluator'\n[parameters]\nX = {min = 0, max = 11}"));
  const std::vector gpus{card("t4"), card("a10"), card("l4")};
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Choice> choices;
    // For each value: the GPUs that lack it, its worst slowdown, and their sum.
    std::vector<std::tuple<int, double, double>> scores(12, {3, 0, 0});
    for (const Profile& gpu : gpus) {
      const Count fastest = random() % 12;
      for (Count x = 0; x < 12; ++x) {
        if (x != fastest && int(random() % 4) < round % 4) continue;
        const double time = x == fastest ? 1 : 2 + random() % 4;
        choices.push_back(choice_of(ChoiceKind::kMeasured, gpu.name, {{"X", x}}));
        choices.back().time_ms = time;
        // As a user's own copy of a published one.
        if (random() % 4 == 0) choices.push_back(Choice(choices.back()));
        auto& [without, worst, sum] = scores[x];
        scores[x] = {without - 1, std::max(worst, time), sum + time};
      }
    }
    const Values common = must(resolve(spec, gpus, {choices})).common;
    ASSERT_EQ(scores.at(common.at("X")), *std::ranges::min_element(scores)) << round;
  }
}

}  // namespace
}  // namespace gpuprobe::testing
