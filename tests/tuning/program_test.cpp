#include <gmock/gmock.h>

#include "io/file.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// On configured_program.cpp.
class TuneProgram : public ::testing::Test {
 protected:
  TuneProgram() { home.plug_in_h100(); }

  // Without the path that leads gpuprobe itself to the shared stand-in driver.
  Arguments program(Arguments variables = {}, const Arguments& more = {}) const {
    Arguments command{"/usr/bin/env", "-u", "LD_LIBRARY_PATH"};
    variables.insert(variables.end(), {build_path("stand-in-guard/configured_program"),
                                       build_path("test-kernels/model/shapes_fitted.cubin")});
    for (const Arguments& words : {variables, more})
      command.insert(command.end(), words.begin(), words.end());
    return command;
  }
  Outcome tune(Arguments options, const Arguments& command) const {
    options.insert(options.begin(), "tune");
    options.emplace_back("--");
    options.insert(options.end(), command.begin(), command.end());
    return home.gpuprobe(options);
  }
  std::string served(const Arguments& more = {}) const {
    return run(program({}, more), home.environment).out;
  }
  std::string spec() const {
    return home.write(
        "spec.toml",
        "name = 'job'\n[parameters]\nB = [128, 256, 512, 1024]\n[launch]\nblock = 'B'\n");
  }

  Home home;
};

TEST_F(TuneProgram, FindsEachLaunchsBestBlockInTwelveRunsAndTheNextRunIsServedIt) {
  EXPECT_THAT(served(), Not(HasSubstr("measured")));
  const Outcome outcome = tune({"--json"}, program());
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("\"runs\": 12,\n\"store\""));
  // Ten trials cover a line's blocks, and come near the best of a plane's 51.
  EXPECT_THAT(served(), ::testing::MatchesRegex(
                            "plane_add 64 x 1 measured\nplane_fill (32|64|128) x (2|4|8) measured\n"
                            "plane_fill 256 x 1 measured\nright\n"));
  EXPECT_EQ(tune({"--budget", "1"}, program()).status, 0);
  EXPECT_THAT(served(), HasSubstr("plane_add 64 x 1 measured"));
}

TEST_F(TuneProgram, CandidatesReachNoOtherClient) {
  const std::string before = served();
  const std::string other = cat(join(program(), " "), " >> ", home.path("others"));
  ASSERT_EQ(tune({"--budget", "3", "--check", other}, program()).status, 0);
  EXPECT_EQ(must(read_file(home.path("others"), kMiB)), before + before + before);
}

TEST_F(TuneProgram, BlamesOnlyTheCandidateThatCrashesHangsOrFailsTheCheck) {
  const Outcome outcome = tune({"--budget", "7", "--timeout", "3", "--check", "grep -q right"},
                               program({"CRASH_AT=64", "WRONG_AT=32", "HANG_AT=128"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("plane_add, 1048576 x 1 x 1 with block=64: crashed"));
  EXPECT_THAT(outcome.out, HasSubstr("with block=32: the check failed"));
  EXPECT_THAT(outcome.out, HasSubstr("with block=128: no result within 3 s"));
  EXPECT_THAT(outcome.out, Not(::testing::ContainsRegex("plane_fill[^\n]* with ")));
  EXPECT_THAT(served(), HasSubstr("plane_add 256 x 1 measured"));
}

TEST_F(TuneProgram, AProgramThatBreaksByItselfStoresNothing) {
  const std::string only_once = cat("mkdir ", home.path("ran"));
  const Outcome outcome = tune({"--check", only_once}, program());
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("fails without any candidate"));
  EXPECT_THAT(served(), Not(HasSubstr("measured")));
  EXPECT_THAT(tune({}, {"false"}).err, HasSubstr("fails before any tuning"));
  EXPECT_THAT(tune({}, {"./absent"}).err,
              HasSubstr(is_emulated() ? "did not start" : "cannot run"));
  EXPECT_THAT(tune({}, {"true"}).err, HasSubstr("never called"));
  EXPECT_THAT(home.gpuprobe({"tune", "/bin/true"}).err, HasSubstr("put -- before it"));
}

TEST_F(TuneProgram, WithASpecTunesWhatLookupAnswers) {
  const Outcome outcome = tune({spec()}, program({"CRASH_AT=128"}, {"lookup"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("B=128 +crashed"));
  EXPECT_EQ(served({"lookup"}), "B=512 measured\nright\n");
  EXPECT_THAT(tune({spec()}, program()).err, HasSubstr("never looks up job"));
}

}  // namespace
}  // namespace gpuprobe::testing
