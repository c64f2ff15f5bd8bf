#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <gpuprobe/types/records.hpp>
#include <gpuprobe/types/suggest.hpp>

#include "io/file.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe {

struct PrintedTrial {
  Values values;
  std::optional<double> time_ms;
  Count runs = 0;
  std::optional<std::string> failure;
};
GPUPROBE_FIELDS(PrintedTrial, values, time_ms, runs, failure)

struct PrintedRun {
  std::optional<PrintedTrial> best;
  std::vector<PrintedTrial> trials;
  std::string gpu;
  Count candidates = 0;
  Values dropped;
  bool settled = false;
  std::string store;
};
GPUPROBE_FIELDS(PrintedRun, best, trials, gpu, candidates, dropped, settled, store)

namespace testing {
namespace {

using ::testing::HasSubstr;

class Tune : public ::testing::Test {
 protected:
  Tune() {
    home.plug_in_h100();
    home.environment["LD_LIBRARY_PATH"] = build_path("stand-in-launches");
  }

  // A spec whose candidates X = 1 to 8 run a script.
  std::string command_spec(const std::string& script, const std::string& more = "") const {
    home.write("run.sh", script);
    return home.write("spec.toml", cat("name = 'job'\n[parameters]\nX = { min = 1, max = 8 }\n",
                                       "[tune]\ncommand = ['sh', 'run.sh', '{X}']\n", more));
  }

  std::string kernel_spec(const std::string& kernel, const std::string& blocks,
                          int reference = 256) const {
    return home.write("spec.toml",
                      cat("name = 'copy'\n[parameters]\nB = [", blocks, "]\n[kernel]\n", kernel, R"(
      [launch]
      grid = '(5000 + B - 1) // B'
      block = 'B'
      [tune]
      elements = 5000
      timeout = 2
      outputs = ['o']
      arguments = [{ name = 'a', type = 'float32', count = 5000 }, { name = 'o', type = 'float32', count = 5000 },
                   { name = 'n', type = 'int64', value = 5000 }]
      reference = { B = )",
                          reference, " }\n"));
  }

  PrintedRun tune(const std::string& spec) const {
    return home.gpuprobe({"tune", spec, "--json"}).json<PrintedRun>();
  }

  SuggestResult suggest(const char* elements) const {
    return home.gpuprobe({"suggest", cubin, "saxpy", "--elements", elements, "--json"})
        .json<SuggestResponse>()
        .results.at(0);
  }

  static std::string failure(const PrintedRun& run, std::int64_t value) {
    const auto trial = std::ranges::find(run.trials, value,
                                         [](const auto& t) { return t.values.begin()->second; });
    return trial == run.trials.end() ? "not tried" : trial->failure.value_or("none");
  }

  Home home;
  const std::string cubin = build_path("test-kernels/model/first.cubin");
  const std::string saxpy = cat("file = '", cubin, "'\nname = 'saxpy'\n");
};

TEST_F(Tune, AKernelsWrongCrashingAndHangingBlocksAreBadAndTheBestIsServed) {
  EXPECT_EQ(suggest("5000").basis, Basis::kModel);
  const PrintedRun run = tune(kernel_spec(saxpy, "32, 64, 96, 256, 640, 1024, 2048"));
  EXPECT_THAT(failure(run, 32), HasSubstr("wrong result: o[4999] is 0"));
  EXPECT_THAT(failure(run, 64), HasSubstr("crashed"));
  EXPECT_EQ(failure(run, 96), "no result within 2 s");
  EXPECT_EQ(run.dropped, (Values{{"block/too-many-threads", 1}}));
  EXPECT_EQ(run.best->values.at("B"), 640);
  EXPECT_NEAR(*run.best->time_ms, 0.1, 1e-4);
  EXPECT_TRUE(run.settled);
  EXPECT_EQ(suggest("5000").basis, Basis::kMeasured);
  EXPECT_EQ(suggest("1e7").basis, Basis::kTransferred);
  EXPECT_EQ(suggest("1e7").block, suggest("5000").block);
}

TEST_F(Tune, ANewRunReplacesTheTimesOfTheLast) {
  tune(kernel_spec(saxpy, "256, 512"));
  EXPECT_EQ(suggest("5000").block, Dim3{512});
  tune(kernel_spec(saxpy, "128, 256"));
  EXPECT_EQ(suggest("5000").block, Dim3{256});
}

TEST_F(Tune, ACompiledCandidateMeetsTheRulesBeforeItRuns) {
  home.write("copy.cu", R"(static_assert(B != 128, "not 128");
                           __global__ void __launch_bounds__(512) copy(float*, float*, long) {})");
  const Outcome outcome = home.gpuprobe(
      {"tune", kernel_spec("source = 'copy.cu'\nname = 'copy'", "128, 256, 640"), "--json"});
  if (outcome.err.find("NVRTC was not found") != std::string::npos) GTEST_SKIP();
  const auto run = outcome.json<PrintedRun>();
  EXPECT_THAT(failure(run, 128), HasSubstr("not 128"));
  EXPECT_THAT(failure(run, 640), HasSubstr("the limit is 512"));
  EXPECT_EQ(run.best->values.at("B"), 256);
}

TEST_F(Tune, AReferenceThatFailsEndsTheRunAndMarksNothing) {
  const Outcome outcome = home.gpuprobe({"tune", kernel_spec(saxpy, "64, 256", 64)});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("the reference (B=64) failed: crashed"));
  EXPECT_EQ(suggest("5000").basis, Basis::kModel);
}

TEST_F(Tune, ACommandThatFailsInAnyWayCannotWin) {
  const PrintedRun run = tune(
      command_spec(R"(
    [ $1 = 5 ] || echo "sum 1.0000$X" > out.txt
    case $1 in
      1) echo "sum 2.5" > out.txt ;;
      2) echo "out of luck" >&2; exit 3 ;;
      3) kill -KILL $$ ;;
      4) sleep 60 ;;
      6) exit ;;
    esac
    echo "$1 ms")",
                   "outputs = ['out.txt']\nreference = { X = 8 }\ntolerance = 1e-3\ntimeout = 2"));
  EXPECT_THAT(failure(run, 1), HasSubstr("wrong result"));
  EXPECT_THAT(failure(run, 2), HasSubstr("exit code 3: 'out of luck'"));
  EXPECT_THAT(failure(run, 3), HasSubstr("crashed"));
  EXPECT_THAT(failure(run, 4), HasSubstr("no result within"));
  EXPECT_EQ(failure(run, 5), "it did not write out.txt");
  EXPECT_EQ(failure(run, 6), "it printed no time");
  EXPECT_EQ(run.best->time_ms, 7);
  EXPECT_EQ(home.gpuprobe({"tune", command_spec("false")}).status, 1);
}

TEST_F(Tune, ResumesAfterCtrlCWithoutRepeatingOrBlamingACandidate) {
  const std::string spec = command_spec(R"(
    echo $1 >> log
    if [ $(wc -l < log) = 4 ]; then echo > waiting; sleep 60; fi
    echo $(($1 * $1)))");
  Process first({build_path("bin/gpuprobe"), "tune", spec}, home.environment);
  ASSERT_TRUE(eventually([&] { return bool(read_file(home.path("waiting"), kKiB)); }));
  EXPECT_THAT(home.gpuprobe({"tune", spec}).err, HasSubstr("another gpuprobe is tuning"));
  first.signal(SIGINT);
  const Outcome stopped = first.wait();
  EXPECT_EQ(stopped.status, 2);
  EXPECT_THAT(stopped.err, HasSubstr("[3/8]"));

  const Outcome resumed = home.gpuprobe({"tune", spec, "--json"});
  EXPECT_THAT(resumed.err, HasSubstr("resuming after 3 trials"));
  Count runs = 0;
  for (const PrintedTrial& trial : resumed.json<PrintedRun>().trials) {
    EXPECT_FALSE(trial.failure);
    runs += trial.runs;
  }
  EXPECT_EQ(std::ranges::count(must(read_file(home.path("log"), kKiB)), '\n'), runs + 1);
  EXPECT_THAT(home.gpuprobe({"tune", spec}).err, HasSubstr("[1/8]"));
}

TEST_F(Tune, AMistakeInTheSpecIsNamedWithItsLine) {
  const auto error = [&](const std::string& spec) {
    const Outcome outcome = home.gpuprobe({"tune", spec});
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  EXPECT_THAT(error(command_spec("", "tolerence = 1")), HasSubstr("line 6: unknown key"));
  EXPECT_THAT(error(command_spec("", "timeout = 0")), HasSubstr("line 6: timeout"));
  EXPECT_THAT(error(command_spec("", "outputs = ['x']")), HasSubstr("need a reference"));
  EXPECT_THAT(error(command_spec("", "reference = { X = 9 }")), HasSubstr("line 6: reference"));
  EXPECT_THAT(error(kernel_spec("", "256")), HasSubstr("give one of kernel.file"));
  EXPECT_THAT(error(kernel_spec(saxpy, "2048", 2048)), HasSubstr("no candidate can run"));
}

TEST_F(Tune, ReplaysAGzippedCacheWithItsOwnValuesAndAFailureCostsATrial) {
  const std::string cache = source_path("tests/fixtures/tuners/cache.json");
  const std::string packed = home.write("cache.json.gz", run({"/bin/gzip", "-c", cache}).out);
  const Outcome all = home.gpuprobe({"tune", "--replay", packed, "--json"});
  EXPECT_THAT(
      all.out,
      HasSubstr(
          R"("best": {"values": {"block_size_x": 128, "vector": "float4", "unroll": true}, "time_ms": 0.2)"));
  EXPECT_THAT(all.out, HasSubstr(R"("time_ms": null)"));
  EXPECT_THAT(home.gpuprobe({"tune", "--replay", cache, "--budget", "4"}).out,
              HasSubstr("4 of 5 candidates"));
  const std::string cut = home.write("cut.json.gz", must(read_file(packed, kMiB)).substr(0, 200));
  EXPECT_EQ(home.gpuprobe({"tune", "--replay", cut}).status, 2);
}

}  // namespace
}  // namespace testing
}  // namespace gpuprobe
