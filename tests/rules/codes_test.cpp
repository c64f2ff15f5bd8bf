#include "core/rules/codes.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "core/base/text.hpp"
#include "io/file.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {
namespace {

TEST(Codes, EachIsFoundByItsTextAndHasAKind) {
  for (const CodeRow& row : code_table()) {
    const bool any_kind = row.text.starts_with("KIND/");
    const Finding finding{.code = any_kind ? code_text(row.code, "stack") : code_text(row.code)};
    EXPECT_EQ(find_code(finding.code), &row) << row.text;
    EXPECT_TRUE(is(finding, row.code)) << row.text;
    EXPECT_TRUE(find_kind(finding.code)) << row.text;
  }
  EXPECT_EQ(find_code("grid/from-a-newer-version"), nullptr);
}

TEST(Codes, AWorkaroundIsTheCodesOwnOrElseItsKinds) {
  EXPECT_EQ(user_workaround({.code = "grid/too-large", .requested = 131070, .limit = 65535}),
            "use a smaller batch or input, to at most 50% of this");
  EXPECT_EQ(user_workaround({.code = "watchdog/fault"}),
            "use a smaller input, or a GPU that drives no display");
  EXPECT_EQ(user_workaround({.code = "stack/repaired"}), "");
}

TEST(Codes, TheManualListsTheTable) {
  constexpr std::string_view kHeading = "| Code | Meaning |\n| --- | --- |\n";
  std::string table(kHeading);
  for (const CodeRow& row : code_table()) table += cat("| `", row.text, "` | ", row.title, " |\n");
  const std::string path = source_path("docs/findings.md");
  std::string page = must(read_text(path, 1 << 20));
  const std::size_t start = page.find(kHeading);
  ASSERT_NE(start, page.npos);
  const std::size_t length = page.find("\n\n", start) + 1 - start;
  if (std::getenv("GPUPROBE_WRITE_DOCS") != nullptr) {
    std::ofstream(path) << page.replace(start, length, table);
  } else {
    EXPECT_EQ(page.substr(start, length), table) << "run this test with GPUPROBE_WRITE_DOCS=1";
  }
}

}  // namespace
}  // namespace gpuprobe::testing
