#include <gmock/gmock.h>

#include <gpuprobe/types/explain.hpp>

#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(ExplainCommand, ReadsAFileStandardInputOrTheErrorItself) {
  const Home home;
  const std::string log = "CUDA error: too many resources requested for launch\r\n";
  for (const Outcome& outcome :
       {home.gpuprobe({"explain", "--json", home.write("run.log", "\xEF\xBB\xBF" + log)}),
        home.gpuprobe({"explain", "--json"}, log), home.gpuprobe({"explain", "--json", "701"}),
        home.gpuprobe({"explain", "--json", "too", "many", "resources", "requested"})}) {
    const auto response = outcome.json<ExplainResponse>();
    EXPECT_TRUE(response.certain);
    EXPECT_EQ(response.causes.at(0).kind, "registers");
  }
}

TEST(ExplainCommand, RefusesWhatItCannotRead) {
  const Home home;
  for (const char* argument : {"missing.log", "12345", "-"}) {
    const Outcome outcome = home.gpuprobe({"explain", argument});
    EXPECT_EQ(outcome.status, 2) << argument;
    EXPECT_EQ(outcome.out, "");
  }
}

TEST(ExplainCommand, AGivenGpuAndBinaryGoToTheRules) {
  const Home home;
  const auto daemon = home.start_daemon();
  const std::string log = "k<<<1, 32, 98304>>> CUDA error: invalid argument \xff\x1b[0m";
  EXPECT_FALSE(home.gpuprobe({"explain", "--json"}, log).json<ExplainResponse>().certain);
  EXPECT_THAT(home.gpuprobe({"explain", "--gpu", "1080 ti"}, log).out,
              HasSubstr("shared-memory/too-large (98304 against 49152 bytes)"));
  EXPECT_THAT(home.gpuprobe({"explain", "209", "--gpu", "sm_86", "--binary",
                             build_path("test-kernels/h100.cubin")})
                  .out,
              HasSubstr("code=sm_86"));
}

TEST(ExplainCommand, AnUnknownCardIsNotedAndTheLogStillExplained) {
  const Home home;
  const auto response =
      home.gpuprobe({"explain", "--json", "701", "--gpu", "Quasar Z9"}).json<ExplainResponse>();
  EXPECT_EQ(response.causes.at(0).kind, "registers");
  EXPECT_THAT(response.notes.at(0), HasSubstr("the given GPU was not used"));
}

TEST(Doctor, PrintsTheGpusForABugReportWithoutNamingTheMachine) {
  Home home;
  home.plug_in_h100();
  const auto daemon = home.start_daemon();
  const Outcome outcome = home.gpuprobe({"doctor"});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.out, HasSubstr("**daemon** (ok)"));
  for (const std::string& secret : {home.path(), std::string("GPU-a0"), std::string("\"node\"")}) {
    EXPECT_THAT(outcome.out, Not(HasSubstr(secret)));
  }
  const std::size_t start = outcome.out.find("```json\n") + 8;
  const auto block =
      must(from_json<DevicesResponse>(outcome.out.substr(start, outcome.out.rfind("```") - start)));
  EXPECT_EQ(block.devices.at(0).multiprocessors, 132);
}

TEST(Doctor, AnOldDriverAndAnAbsentDaemonAreProblems) {
  Home home;
  home.environment["STAND_IN_SETTINGS"] = home.write("old", "driverVersion 10020\n");
  home.environment["GPUPROBE_ADDRESS"] = home.address();
  const Outcome outcome = home.gpuprobe({"doctor"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("**toolkit** (problem)"));
  EXPECT_THAT(outcome.out, HasSubstr("**daemon** (problem)"));
  EXPECT_THAT(outcome.out, Not(HasSubstr(home.path())));
}

}  // namespace
}  // namespace gpuprobe::testing
