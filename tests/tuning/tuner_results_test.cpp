#include "io/tuner_results.hpp"

#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "io/file.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

std::string fixture(const char* name) {
  return must(read_text(source_path(cat("tests/fixtures/tuners/", name)), kMiB));
}

TEST(TunerResults, ACacheBecomesMeasuredAndBadChoices) {
  const std::vector<Choice> choices = must(read_tuner_choices(fixture("cache.json")));
  std::vector<std::optional<double>> times;
  for (const Choice& choice : choices) {
    times.push_back(choice.time_ms);
    EXPECT_EQ(choice.kind, choice.time_ms ? ChoiceKind::kMeasured : ChoiceKind::kBad);
  }
  EXPECT_THAT(times, ::testing::UnorderedElementsAre(0.5, 0.3, 0.2, std::nullopt, std::nullopt));
  const Choice& best = choices[1];
  EXPECT_EQ(best.spec, "scale");
  EXPECT_EQ(best.gpu, "NVIDIA GeForce RTX 3090");
  EXPECT_EQ(best.size_class, 21);
  EXPECT_EQ(best.values, (Values{{"block_size_x", 128}, {"unroll", 1}, {"vector", 1}}));
  EXPECT_EQ(best.note, "vector is \"float4\"");
}

TEST(TunerResults, AnUnfinishedCacheGivesItsWholeEntriesWhereverItWasCut) {
  const std::string text = fixture("cache.json");
  const std::size_t second = text.find("\"128,float,True\"");
  const std::size_t end = text.find("},", second) + 1;
  for (std::size_t length = second - 2; length < end + 3; ++length)
    EXPECT_EQ(must(read_tuner_results(text.substr(0, length))).outcomes.size(),
              length < end ? 1 : 2)
        << length;
}

TEST(TunerResults, T4TimesAreInTheFilesUnitAndWrongResultsHaveNone) {
  const TunerResults results = must(read_tuner_results(fixture("t4.json")));
  ASSERT_EQ(results.outcomes.size(), 4);
  EXPECT_DOUBLE_EQ(*results.outcomes[0].time_ms, 4);
  EXPECT_DOUBLE_EQ(*results.outcomes[1].time_ms, 2);
  EXPECT_EQ(results.outcomes[2].failure, "correctness failure");
  EXPECT_EQ(results.outcomes[3].failure, "compile failure");
}

TEST(TunerResults, NumbersInQuotesAreNumbers) {
  const auto choices = must(read_tuner_choices(
      R"({"tune_params_keys": ["x"], "cache": {"8": {"x": "8", "time": "0.5"}}})"));
  EXPECT_EQ(choices.at(0).values, (Values{{"x", 8}}));
  EXPECT_EQ(choices.at(0).time_ms, 0.5);
}

TEST(TunerResults, ImplyASpecThatAllowsTheirValues) {
  const Spec spec = implied_spec(must(read_tuner_choices(fixture("cache.json")))).value();
  EXPECT_EQ(spec.name, "scale");
  EXPECT_THAT(spec.parameters.at(0).values, ::testing::ElementsAre(64, 128, 256));
  EXPECT_THAT(spec.launch.block, ::testing::ElementsAre("block_size_x", "1", "1"));
}

TEST(TunerResults, OtherFilesAreRefusedWithTheCause) {
  const auto error = [](const std::string& text) { return error_of(read_tuner_results(text)); };
  const std::string t4 = fixture("t4.json");
  EXPECT_FALSE(is_tuner_results(R"({"kernel": {"name": "cache"}})"));
  EXPECT_THAT(error("Device 0: \"Tesla\""), HasSubstr("not a Kernel Tuner cache"));
  EXPECT_THAT(error(t4.substr(0, t4.size() / 2)), HasSubstr("not valid JSON"));
  EXPECT_THAT(error(R"({"tune_params_keys": ["x"], "cache": {)"), HasSubstr("holds no results"));
  EXPECT_THAT(error(R"({"tune_params_keys": ["x"], "cache": {"1": {"time": 1}}})"),
              HasSubstr("no value for"));
  EXPECT_THAT(error(R"({"tune_params_keys": [], "cache": )" + std::string(99999, '[')),
              HasSubstr("nested"));
}

}  // namespace
}  // namespace gpuprobe::testing
