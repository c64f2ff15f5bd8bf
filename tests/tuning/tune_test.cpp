#include <gmock/gmock.h>
#include <unistd.h>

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

  // The spec with one text replaced.
  std::string edited(const std::string& spec, const std::string& from,
                     const std::string& to) const {
    std::string text = must(read_file(spec, kMiB));
    return home.write("spec.toml", text.replace(text.find(from), from.size(), to));
  }

  std::string flags(Arguments arguments) const {
    arguments.insert(arguments.begin(), {"params", "get", "--flags"});
    const Outcome outcome = home.gpuprobe(arguments);
    return outcome.status == 0 ? outcome.out : outcome.err;
  }

  Count stored(ChoiceKind kind) const {
    const auto list = home.gpuprobe({"call", "List", R"({"kind": "choice"})"}).json<ListResponse>();
    return std::ranges::count(list.records, kind,
                              [](const Record& one) { return one.choice->kind; });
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

TEST_F(Tune, AWinnerThatIsNoLongerACandidateIsNoLongerServed) {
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
  const auto run = outcome.json<PrintedRun>();
  EXPECT_THAT(failure(run, 128), HasSubstr("not 128"));
  EXPECT_THAT(failure(run, 640), HasSubstr("the limit is 512"));
  EXPECT_EQ(run.best->values.at("B"), 256);
}

TEST_F(Tune, ASourceWithHostCodeIsCompiledByNvccAndItsWinnerIsServed) {
  home.write("copy.cu", R"(#include <iostream>
                           template <int> __global__ void copy(float*, float*, long) {}
                           int main() { std::cout << B; })");
  EXPECT_EQ(
      tune(kernel_spec("source = 'copy.cu'\nname = 'copy<B>'", "256, 512")).best->values.at("B"),
      512);
  EXPECT_EQ(flags({"copy", "--elements", "5000"}), "-DB=512\n");
}

TEST_F(Tune, EditingASourceOrAHeaderOfItMakesItsResultsStale) {
  const std::string spec = edited(
      command_spec("echo $((9 - $1)) ms", "[kernel]\nsource = 'k.cu'\n"), "max = 8", "max = 4");
  const auto write_sources = [&](const char* source, const char* header) {
    home.write("k.cu", cat("#include \"outer.h\"\n", source));
    home.write("outer.h", "#include \"outer.h\"\r\n  #  include <inner.h>\r\n");
    home.write("inner.h", header);
  };
  Outcome got;
  const auto basis = [&] {
    got = home.gpuprobe({"params", "get", "job", "--json"});
    return got.json<FitResponse>().results.at(0).basis;
  };
  write_sources("", "");
  tune(spec);
  for (const auto& [source, header] : {std::pair{"int a;", ""}, {"", "int a;"}}) {
    write_sources(source, header);
    EXPECT_EQ(basis(), Basis::kTransferred);
    EXPECT_THAT(got.err, ::testing::AllOf(HasSubstr("stale"), HasSubstr("gpuprobe tune")));
  }
  write_sources("", "");
  EXPECT_EQ(basis(), Basis::kMeasured);
  EXPECT_EQ(got.err, "");

  // The edited code is slower, and its winner must not take the time of the earlier code.
  write_sources("int slower;", "");
  home.write("run.sh", "echo $((90 - $1)) ms");
  EXPECT_EQ(home.gpuprobe({"tune", spec, "--budget", "1"}).status, 0);
  EXPECT_EQ(basis(), Basis::kMeasured);
  EXPECT_EQ(got.err, "");
  const auto list = home.gpuprobe({"call", "List", R"({"kind": "choice"})"}).json<ListResponse>();
  EXPECT_EQ(list.records.back().choice.value().time_ms, 86);

  unlink(home.path("k.cu").c_str());
  EXPECT_EQ(basis(), Basis::kMeasured);
  EXPECT_THAT(got.err, HasSubstr("cannot be read here"));
}

TEST_F(Tune, ASourcesOwnDefineOfAParameterIsAnErrorUnlessItIsADefault) {
  home.write("copy.cu", "#include \"size.h\"\n__global__ void copy(float*, float*, long) {}");
  const std::string spec = kernel_spec("source = 'copy.cu'\nname = 'copy'", "256, 512");
  home.write("size.h", "#undef B\n#define B 256\n");
  const Outcome outcome = home.gpuprobe({"tune", spec});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("its own #define of B"));
  EXPECT_EQ(stored(ChoiceKind::kBad), 0);
  home.write("size.h", "#ifndef B\n#define B 256\n#endif\n");
  EXPECT_EQ(tune(spec).best->values.at("B"), 512);
}

TEST_F(Tune, LaysOutVectorsAndStructsAsCDoes) {
  struct Expected {
    char flag = 7;
    char padding[3]{};
    unsigned size[3]{256, 2, 1};
    alignas(16) float colour[4]{1, 2, 3.5, 4};
    short step = -1;
    char more_padding[6]{};
  } expected;
  home.environment["STAND_IN_FOURTH_ARGUMENT"] = home.path("passed");
  const std::string spec = edited(kernel_spec(saxpy, "256"), "value = 5000 }]",
                                  R"(value = 5000 }, { name = 's', fields = [
      { type = 'int8', value = 7 }, { type = 'dim3', value = ['B', 2] }, { type = 'float4', value = [1, 2, 3.5, 4] },
      { type = 'int16', value = -1 }, { name = 'data', type = 'float2', count = 10 }] }])");
  ASSERT_TRUE(tune(spec).best);
  const std::string passed = must(read_file(home.path("passed"), kKiB));
  EXPECT_EQ(passed.substr(0, 40), std::string_view(reinterpret_cast<const char*>(&expected), 40));
  EXPECT_NE(passed.substr(40), std::string(8, '\0'));
  EXPECT_THAT(home.gpuprobe({"tune", edited(spec, "3.5, 4", "3.5")}).err,
              HasSubstr("a list of 4 numbers"));
}

TEST_F(Tune, TheWinnerOfAFixedGridIsServedAtEverySize) {
  const std::string spec =
      edited(kernel_spec(saxpy, "128, 256, 512"), "'(5000 + B - 1) // B'", "'132'");
  tune(edited(spec, "elements = 5000", ""));
  for (const char* elements : {"20000", "40000", "1e7"})
    EXPECT_EQ(suggest(elements).block, Dim3{512});
}

TEST_F(Tune, ARunWithNoSuccessStoresNothingAndAShortOneLosesNothing) {
  tune(command_spec("echo $((10 + $1)) ms"));
  EXPECT_EQ(home.gpuprobe({"tune", command_spec("./absent")}).status, 1);
  EXPECT_EQ(home.gpuprobe({"tune", command_spec("exit 1")}).status, 1);
  // The machine is slower now, so other candidates' earlier times are below the winner's new one.
  EXPECT_EQ(home.gpuprobe({"tune", command_spec("echo $((14 + $1)) ms"), "--budget", "1"}).status,
            0);
  EXPECT_EQ(stored(ChoiceKind::kMeasured), 8);
  EXPECT_EQ(stored(ChoiceKind::kBad), 0);
  EXPECT_EQ(flags({"job"}), "-DX=1\n");
  // Now the code has changed.
  home.gpuprobe({"tune", command_spec("echo $((90 - $1)) ms"), "--budget", "4"});
  EXPECT_NE(flags({"job"}), "-DX=1\n");
}

TEST_F(Tune, ACommandThatCannotStartOrMayBeBuildingBansNothing) {
  const std::string script = "case $1 in 1) ./absent ;; 2) sleep 60 ;; *) echo $1 ms ;; esac";
  tune(command_spec(script, "timeout = 2"));
  EXPECT_EQ(stored(ChoiceKind::kMeasured), 6);
  EXPECT_EQ(stored(ChoiceKind::kBad), 0);
}

TEST_F(Tune, ABuildStepRunsBeforeTheCommandAndOutsideItsTimeout) {
  const PrintedRun run = tune(command_spec(
      "cat built",
      "timeout = 2\nbuild = 'case {X} in 1) exit 1 ;; 8) sleep 2.5 ;; esac; echo {X} ms > built'"));
  EXPECT_THAT(failure(run, 1), HasSubstr("does not build"));
  EXPECT_EQ(failure(run, 8), "none");
  EXPECT_EQ(run.best->time_ms, 2);
}

TEST_F(Tune, StartsFromWhatIsStoredForAnotherGpu) {
  const std::string spec = command_spec("echo $((1 + ($1 - 5) * ($1 - 5))) ms");
  ASSERT_EQ(home.gpuprobe({"tune", spec, "--gpu", "RTX 3090"}).status, 0);
  EXPECT_EQ(home.gpuprobe({"tune", spec, "--budget", "1", "--json"})
                .json<PrintedRun>()
                .best->values.at("X"),
            5);
}

TEST_F(Tune, ListsAKernelsCandidatesWithNoGpu) {
  const Home bare;
  const std::string spec = kernel_spec("source = 'copy.cu'\nname = 'copy'", "256, 2048");
  EXPECT_THAT(bare.gpuprobe({"tune", spec, "--list"}).out, HasSubstr("B=2048\nB=256\n"));
  EXPECT_THAT(bare.gpuprobe({"tune", spec, "--list", "--gpu", "T4"}).out,
              HasSubstr("1 for block/too-many-threads"));
}

TEST_F(Tune, AReplayWithAPriorStartsFromItsFastest) {
  const std::string cache = source_path("tests/fixtures/tuners/matmul_h100.json");
  EXPECT_THAT(home.gpuprobe({"tune", "--replay", cache, "--prior", cache, "--budget", "1"}).out,
              HasSubstr("1.000x of the file's best"));
  const std::string other = source_path("tests/fixtures/tuners/cache.json");
  EXPECT_THAT(home.gpuprobe({"tune", "--replay", cache, "--prior", other}).err,
              HasSubstr("another kernel"));
}

TEST_F(Tune, RefusesToMeasureInsideADryRun) {
  home.environment["GPUPROBE_DRY"] = home.path("dry");
  EXPECT_THAT(home.gpuprobe({"tune", command_spec("echo 1")}).err, HasSubstr("made up"));
  EXPECT_THAT(home.gpuprobe({"tune", "--", "true"}).err, HasSubstr("made up"));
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
