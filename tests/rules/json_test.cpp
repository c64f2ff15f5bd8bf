#include "io/json.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <gpuprobe/types/records.hpp>
#include <random>

#include "io/json_walk.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

TEST(Json, EveryFiniteTimeReadsBackExactly) {
  std::mt19937_64 random(1);
  std::vector times{0.0, 1e-5, -0.5, 1e19, 12345678901234567890.0, 5e-324};
  for (int i = 0; i < 2000; ++i) times.push_back(std::bit_cast<double>(random()));
  for (const double time : times) {
    if (!std::isfinite(time)) continue;
    EXPECT_EQ(must(from_json<Choice>(to_json(Choice{.time_ms = time}))).time_ms, time);
  }
}

TEST(Json, TextOfAnyLengthAndAnyCharactersReadsBack) {
  std::mt19937 random(1);
  constexpr std::array kPieces{"a", "\"", "\\", "\n", "\x01", "\x7f", "é", "🙂", "plain words"};
  for (int i = 0; i < 300; ++i) {
    std::string name(random() % 3 == 0 ? random() % 5000 : 0, 'x');
    for (unsigned n = random() % 6; n > 0; --n)
      name.insert(random() % 2 == 0 ? 0 : name.size(), kPieces[random() % kPieces.size()]);
    EXPECT_EQ(must(from_json<Kernel>(to_json(Kernel{.name = name}))).name, name);
  }
}

TEST(Json, ASyntaxErrorSaysWhereItIsAndWhatStandsThere) {
  const auto error = [](std::string_view text) { return error_of(from_json<Launch>(text)); };
  EXPECT_EQ(error("{'kernel': 'a'}"),
            "not valid JSON at column 2: expected a name in straight double quotes, found "
            "''kernel': 'a'}'");
  EXPECT_THAT(error("{\n  \"grid\": 1\n  \"block\": 2}"),
              HasSubstr("line 3, column 3: expected a comma or }"));
  EXPECT_THAT(error(R"({"grid": [1,)"), HasSubstr("cut off"));
  EXPECT_THAT(error("{\"kernel\": \"caf\xE9\"}"), HasSubstr("column 16: the text is not UTF-8"));
  EXPECT_THAT(error(std::string_view("{}\0{}", 5)), HasSubstr("expected nothing more"));
  EXPECT_THAT(error(R"({"grid": 9223372036854775808})"), HasSubstr("grid: expected"));
}

TEST(Json, TheShortestRealRecordsAreWithinTheLimitOnDecodedMemory) {
  std::string text = R"({"records": [)";
  for (int i = 0; i < 40'000; ++i) text += cat(R"({"kernel":{"name":"k)", i, "\"}},");
  text.back() = ']';
  EXPECT_EQ(must(from_json<PutRequest>(text + '}')).records.size(), 40'000);
}

TEST(Json, EndlessNestingIsRefused) {
  EXPECT_THAT(error_of(walk_json(std::string(1'000'000, '['), [](auto, auto) {})),
              HasSubstr("nest more than"));
}

}  // namespace
}  // namespace gpuprobe::testing
