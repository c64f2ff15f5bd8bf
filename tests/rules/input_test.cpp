#include <gmock/gmock.h>

#include "io/json.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/launch_lines.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

TEST(Numbers, SizesAreReadAsPeopleTypeThem) {
  for (const char* text :
       {"49152", "48K", "48k", "48KiB", "48 KB", "49_152", "0xc000", "4.9152e4", " 49152B "}) {
    EXPECT_EQ(must(parse_size(text)), 49152) << text;
  }
  EXPECT_EQ(must(parse_size("1.5G")), 1610612736);
  EXPECT_EQ(must(parse_dim3("32x8")), (Dim3{32, 8}));
  EXPECT_EQ(must(parse_dim3("1920, 1080, 3")), (Dim3{1920, 1080, 3}));
}

TEST(Numbers, WhatIsNegativeTooLargeOrAmbiguousIsRefused) {
  EXPECT_THAT(error_of(parse_size("-1")), HasSubstr("negative"));
  EXPECT_THAT(error_of(parse_size("9223372036854775808")), HasSubstr("64 bits"));
  EXPECT_THAT(error_of(parse_size("99999999T")), HasSubstr("64 bits"));
  EXPECT_THAT(error_of(parse_dim3("1,000,000")), HasSubstr("thousands"));
  for (const char* text : {"", "K", "1.024", "12abc", "1e-3", "0.3K"})
    EXPECT_FALSE(parse_size(text)) << text;
}

TEST(LaunchLines, AFileSavedOnWindowsReadsAsTheCleanOne) {
  const Scratch folder;
  const auto lines = must(read_launch_lines(
      folder.write("a.jsonl",
                   "\xEF\xBB\xBF{\"kernel\": \"a\", \"grid\": 4, \"block\": [32, 8]}\r\n\r\n"
                   "{\"kernel\": \"b\", \"grid\": [1], \"block\": [1.0], \"dynamic_shared\": "
                   "\"48K\", \"cluster\": null}")));
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0].launch.block, (Dim3{32, 8}));
  EXPECT_EQ(lines[1].launch.dynamic_shared, 49152);
  EXPECT_EQ(lines[1].line, 3);
}

TEST(LaunchLines, AMistakeNamesItsLineAndField) {
  const Scratch folder;
  const auto error_in = [&](std::string_view fields) {
    return error_of(read_launch_lines(
        folder.write("a.jsonl", cat("\n{\"kernel\": \"a\", \"grid\": 1", fields, "}\n"))));
  };
  EXPECT_THAT(error_in(""), HasSubstr("line 2: block is missing"));
  EXPECT_THAT(error_in(R"(, "block": 1, "dynamic_shard": 9)"),
              HasSubstr("did you mean 'dynamic_shared'"));
  EXPECT_THAT(error_in(R"(, "block": [-1])"), HasSubstr("block is negative"));
  EXPECT_THAT(error_in(R"(, "block": [1, 2, 3, 4])"), HasSubstr("block: expected one to three"));
  EXPECT_THAT(error_in(R"(, "block": 1, "block": 2048)"), HasSubstr("twice"));
  EXPECT_THAT(error_in(R"(, "block": 1e30)"), HasSubstr("block: expected"));
}

TEST(Json, TextThatIsNotUtf8StillGivesValidJson) {
  const Kernel kernel{.name = "a\"\n\xff<"};
  EXPECT_EQ(must(from_json<Kernel>(to_json(kernel))).name, "a\"\n\xEF\xBF\xBD<");
}

}  // namespace
}  // namespace gpuprobe::testing
