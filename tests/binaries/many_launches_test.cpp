#include "io/json_walk.hpp"
#include "tests/binaries/samples.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

constexpr int kManyLines = 12'000;

// Every third launch is too large for any GPU. Every other carries its kernel's resources.
std::string many_lines() {
  std::string text;
  for (int i = 0; i < kManyLines; ++i) {
    text += cat(R"({"grid": 1, "block": )", i % 3 == 0 ? 2048 : 32,
                i % 2 == 0 ? R"(, "kernel": "bounded"})"
                           : R"(, "kernel": "library", "resources": {"registers": 8, )"
                             R"("static_shared": 0, "stack": 0}})",
                '\n');
  }
  return text;
}

TEST(ManyLaunches, AnswersKeepTheirOrderWithTheFileOrTheStore) {
  const Home home;
  const std::string lines = home.write("many.jsonl", many_lines());
  ASSERT_EQ(home.gpuprobe({"inspect", sample_path("app.cubin"), "--store"}).status, 0);
  for (Arguments command : {Arguments{"check", sample_path("app.cubin")}, Arguments{"check"}}) {
    command.insert(command.end(), {"--launches", lines, "--gpu", "sm_90", "--json"});
    int seen = 0;
    int wrong = 0;
    must(walk_json(home.gpuprobe(command).out, [&](auto path, auto value) {
      if (path == "/results/kernel") wrong += (value == "library") != (seen % 2 == 1);
      if (path == "/results/verdict") wrong += value != (seen++ % 3 == 0 ? "fails" : "ok");
    }));
    EXPECT_EQ(seen, kManyLines);
    EXPECT_EQ(wrong, 0);
  }
}

TEST(ManyLaunches, AMistakeInTheLastLineComesBeforeAnyAnswer) {
  const Home home;
  for (const char* last : {"{", R"({"kernel": "missing", "grid": 1, "block": 1})"}) {
    const Outcome outcome =
        home.gpuprobe({"check", sample_path("app.cubin"), "--gpu", "sm_90", "--json", "--launches",
                       home.write("many.jsonl", many_lines() + last)});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(cat("line ", kManyLines + 1, ": ")));
  }
}

}  // namespace
}  // namespace gpuprobe::testing
