#include <filesystem>

#include "io/json_walk.hpp"
#include "io/launch_lines.hpp"
#include "tests/binaries/samples.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

// Every value at a path of the JSON output.
std::vector<std::string> values(const Outcome& outcome, std::string_view wanted) {
  std::vector<std::string> found;
  const Result<> walked = walk_json(outcome.out, [&](auto path, auto value) {
    if (path == wanted && value) found.emplace_back(*value);
  });
  EXPECT_TRUE(walked) << outcome.err;
  return found;
}

class Commands : public ::testing::Test {
 protected:
  // Words are split at spaces. "@name" is a sample, and "~name" a file in the home.
  Outcome run(std::string_view line) const {
    Arguments arguments;
    for (const std::string_view word : split(line, ' ')) {
      arguments.push_back(word.starts_with('@')   ? sample_path(word.substr(1))
                          : word.starts_with('~') ? home_.path(word.substr(1))
                                                  : std::string(word));
    }
    return home_.gpuprobe(arguments);
  }

  Home home_;
};

TEST_F(Commands, InspectSelectsByTargetAndByName) {
  const Outcome tiled = run("inspect @app tiled --arch sm_90 --json");
  EXPECT_THAT(values(tiled, "/kernels/arch"), ElementsAre("sm_90"));
  EXPECT_THAT(values(tiled, "/kernels/static_shared"), ElementsAre("1040"));
  EXPECT_THAT(
      values(run("inspect @app demo::* --arch compute_90 --json"), "/kernels/demangled"),
      UnorderedElementsAre("void demo::scale<float>(float*)", "void demo::scale<double>(double*)"));
  EXPECT_EQ(values(run("inspect @app --json"), "/kernels/name").size(), 7 * 2 + 1);
  EXPECT_THAT(run("inspect @app").out, HasSubstr("targets: sm_80, sm_90, compute_90"));
}

TEST_F(Commands, AStoredKernelIsCheckedWithoutItsFileAndIsStoredOnce) {
  EXPECT_THAT(values(run("inspect @app.cubin --store --json"), "/stored"), ElementsAre("8"));
  EXPECT_THAT(values(run("inspect @app.cubin --store --json"), "/stored"), ElementsAre("0"));
  EXPECT_THAT(
      values(run("check --stored bounded --block 256 --gpu sm_90 --json"), "/results/verdict"),
      ElementsAre("fails"));
}

TEST_F(Commands, AProgramIsCheckedOnEveryGpuWithoutALaunch) {
  const Outcome outcome = run("check @app tiled --gpu sm_75 --gpu sm_86 --gpu sm_120 --json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(values(outcome, "/results/verdict"), ElementsAre("fails", "ok", "ok"));
  EXPECT_THAT(values(outcome, "/results/arch"), ElementsAre("sm_80", "compute_90"));
  EXPECT_THAT(values(outcome, "/results/unchecked"), Contains("dynamic shared memory"));
  EXPECT_THAT(
      values(run("check @app tiled --gpu sm_90 --driver 470 --json"), "/results/cuda_error"),
      ElementsAre("cudaErrorInsufficientDriver"));
}

TEST_F(Commands, TheStaticBytesOfHvmsKernelAreNamed) {
  const Outcome outcome = run("check @app tiled --grid 1 --block 128 --shared 48K --gpu sm_80");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("1040 bytes of static shared memory"));
}

TEST_F(Commands, EigensNullCallIsFoundAndNvccsWarningsAreNamed) {
  const Outcome outcome = run("check @debug.fatbin --gpu sm_90");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("error[program-bug/null-call]"));
  EXPECT_THAT(outcome.out, HasSubstr("--> calls_host on sm_90"));
  EXPECT_THAT(outcome.out, HasSubstr("20011 and 20014"));
}

TEST_F(Commands, TheWorseOfTwoKernelsWithOneNameDecidesAndItsFileIsNamed) {
  const Outcome outcome =
      run("check @libapp.a twin --grid 1 --block 64 --shared 20000 --gpu sm_80 --json");
  EXPECT_THAT(values(outcome, "/results/findings/limit"), ElementsAre("9152"));
  EXPECT_THAT(values(outcome, "/results/file"), ElementsAre(HasSubstr("libapp.a(other.o)")));
}

TEST_F(Commands, AnUnknownVerdictFailsOnlyAStrictCheck) {
  const std::string line = "check @app tiled --grid 1 --block 1024 --gpu sm_120";
  EXPECT_EQ(run(line).status, 0);
  EXPECT_EQ(run(line + " --strict").status, 1);
  home_.write("known", run(line + " --json").out);
  EXPECT_EQ(run(line + " --strict --baseline ~known").status, 0);
}

TEST_F(Commands, LaunchesAreAnsweredInOrderWithOrWithoutADaemon) {
  const Launch library{.kernel = "gemm", .grid = Dim3{}, .block = Dim3{1024}};
  const Kernel loaded{
      .arch = "sm_90", .registers = 168, .static_shared = 0, .image = ImageKind::kCubin};
  home_.write("run.jsonl", R"({"kernel": "bounded", "grid": [1], "block": [129]})"
                           "\r\n\r\n" +
                               write_launch_line({library, loaded, "NVIDIA H100"}) +
                               R"({"kernel": "demo::scale<float>", "grid": [1], "block": [64]})");
  const std::string line = "check @app --launches ~run.jsonl --gpu sm_80 --gpu sm_90 --json";
  const Outcome outcome = run(line);
  EXPECT_THAT(values(outcome, "/results/verdict"),
              ElementsAre("fails", "fails", "fails", "fails", "ok", "ok"));
  EXPECT_THAT(values(outcome, "/results/findings/code"), Contains("registers/block-too-large"));
  EXPECT_THAT(values(outcome, "/results/unchecked"),
              Contains(HasSubstr("might choose differently")));
  const auto daemon = home_.start_daemon();
  home_.environment["GPUPROBE_ADDRESS"] = home_.address();
  const auto before_store = [](const std::string& json) {
    return json.substr(0, json.rfind("\"store\""));
  };
  const std::string served = run(line).out;
  EXPECT_EQ(before_store(served), before_store(outcome.out));
  EXPECT_THAT(served, HasSubstr("gpuprobed at"));
}

TEST_F(Commands, IgnoredAndKnownFindingsDoNotFailTheCheckButNewOnesDo) {
  EXPECT_EQ(run("check @app --gpu sm_75 --ignore no-kernel-image").status, 0);
  EXPECT_EQ(run("check @app --gpu sm_75 --ignore no-kernel-image/left-out").status, 1);
  for (const char* format : {"--json", "--sarif"}) {
    home_.write("known", run(cat("check @app --gpu sm_75 --gpu sm_80 ", format)).out);
    EXPECT_EQ(run("check @app --gpu sm_75 --baseline ~known").status, 0) << format;
    const Outcome more = run("check @app --gpu sm_75 --gpu sm_90 --baseline ~known --sarif");
    EXPECT_EQ(more.status, 1) << format;
    EXPECT_THAT(values(more, "/runs/results/properties/gpus"), Not(Contains("sm_75")));
    EXPECT_THAT(values(more, "/runs/results/ruleId"), Contains("no-kernel-image/not-built"));
  }
}

TEST_F(Commands, AFolderWithABadFileIsCheckedButNeverClean) {
  home_.write("good.cubin", sample_bytes("app.cubin"));
  EXPECT_EQ(run("check ~ tiled --gpu sm_90").status, 0);
  home_.write("bad.cubin", sample_bytes("app.cubin").substr(0, 999));
  const Outcome outcome = run("check ~ tiled --gpu sm_90 --json");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(values(outcome, "/results/verdict"), ElementsAre("ok"));
  EXPECT_THAT(values(outcome, "/errors"), ElementsAre(HasSubstr("bad.cubin: truncated")));
}

TEST_F(Commands, ATritonKernelIsJudgedOnlyOnTheArchitectureThatItWasCompiledFor) {
  const auto verdicts = [&] {
    return values(run("check ~ --gpu sm_90 --gpu sm_86 --gpu sm_75 --json"), "/results/verdict");
  };
  const auto cache = [&](int sm, Bytes shared) {
    home_.write(cat(sm, ".ptx"), cat(".version 8.0\n.target sm_", sm, "\n.entry k() { exit; }"));
    home_.write(cat(sm, ".json"), cat(R"({"num_warps": 4, "shared": )", shared, '}'));
  };
  cache(90, 131072);
  EXPECT_THAT(verdicts(), ElementsAre("ok", "unknown", "unknown"));
  cache(86, 98304);
  cache(75, 65536);
  EXPECT_THAT(verdicts(), ElementsAre("ok", "ok", "ok"));
  cache(86, 131072);
  EXPECT_THAT(verdicts(), ElementsAre("ok", "fails", "ok"));
}

TEST_F(Commands, ABaselineAcceptsAFindingOnlyInTheBinaryThatHadIt) {
  const std::string failing = sample_bytes("specific.fatbin");
  for (const char* format : {"--json", "--sarif"}) {
    SCOPED_TRACE(format);
    const Scratch build;
    const auto check = [&](std::string_view file, std::string_view rest) {
      return run(cat("check ", build.path(file), " tiled --gpu sm_80 ", rest));
    };
    build.write("old.fatbin", failing);
    build.write("older.fatbin", failing);
    home_.write("one", check("old.fatbin", format).out);
    home_.write("both", check("", format).out);
    EXPECT_EQ(check("", "--baseline ~both").status, 0);
    EXPECT_EQ(check("older.fatbin", "--baseline ~both").status, 0);
    EXPECT_EQ(check("older.fatbin", "--baseline ~one").status, 1);
    build.write("prod.fatbin", failing);
    const Outcome outcome = check("", "--baseline ~both");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, HasSubstr("prod.fatbin on sm_80"));
  }
}

TEST_F(Commands, AKernelThatIsEmptyOnOneArchitectureGetsAWarningThere) {
  const Outcome outcome = run("check @guarded.fatbin --gpu t4 --gpu sm_86 --gpu sm_90 --json");
  EXPECT_EQ(outcome.status, 0);
  // 9.0 compiles the PTX of 7.5, which is empty too.
  EXPECT_THAT(values(outcome, "/results/findings/why"),
              ElementsAre("its sm_75 image only returns; it has code for sm_80",
                          "its compute_75 image only returns; it has code for sm_80"));
}

TEST_F(Commands, StaticSharedMemoryThatWasTakenAsZeroIsSaid) {
  const std::string line = "check --shared 101120 --opt-in --block 256 --gpu 3090";
  EXPECT_THAT(run(line).out, HasSubstr("static shared memory: it was taken as 0"));
  EXPECT_THAT(run(line + " --static-shared 0").out, Not(HasSubstr("taken as 0")));
}

TEST_F(Commands, SarifHasTitlesAFileForEveryResultAndNoMoreResultsThanGitHubTakes) {
  const Outcome described = run("check --registers 78 --block 1024 --gpu sm_90 --sarif");
  EXPECT_THAT(values(described, "/runs/tool/driver/rules/shortDescription/text"),
              ElementsAre("The block's registers do not fit in a multiprocessor"));
  EXPECT_THAT(values(described, "/runs/results/locations/physicalLocation/artifactLocation/uri"),
              ElementsAre("command-line"));
  std::string text = ".version 8.0\n.target sm_80\n";
  for (int i = 0; i < 25'000; ++i) text += cat(".entry k", i, "() .maxntid 64 { ret; }\n");
  home_.write("many.ptx", text + ".entry last(.param .b8 p[40000]) { ret; }");
  const Outcome many = run("check ~many.ptx --gpu sm_90 --sarif");
  const std::vector<std::string> levels = values(many, "/runs/results/level");
  ASSERT_EQ(levels.size(), 25'000);
  EXPECT_EQ(levels[0], "error");
  EXPECT_THAT(many.err, HasSubstr("1 finding did not fit"));
}

TEST_F(Commands, FortyThousandKernelsFitOnTwoScreens) {
  std::string text = ".version 8.0\n.target sm_80\n";
  for (int i = 0; i < 40'000; ++i)
    text += cat(".entry k", i, "() .maxntid ", 1 + i % 1024, " { ret; }\n");
  home_.write("many.ptx", text);
  const Outcome outcome = run("check ~many.ptx --gpu sm_75 --gpu sm_90");
  EXPECT_THAT(outcome.out, HasSubstr("80000 results: 40000 ok, 40000 failing"));
  EXPECT_LT(split(outcome.out, '\n').size(), 60);
}

TEST_F(Commands, BadInputGetsOneLineAndStatusTwo) {
  home_.write("other.json", "{}");
  home_.write("empty.jsonl", "\n");
  home_.write("train.py", "import torch\n");
  std::filesystem::copy_file("/bin/true", home_.path("python3"));
  const std::pair<const char*, const char*> cases[] = {
      {"check --gpu sm_90", "nothing to check"},
      {"check ~missing --gpu sm_90", "No such file"},
      {"check ~other.json --gpu sm_90", "not a CUDA binary"},
      {"check ~train.py --gpu sm_90", "run --dry --as CARD -- python"},
      {"check ~python3 --gpu sm_90", "the folder of its environment"},
      {"check @app tilde --gpu sm_90", "did you mean 'tiled'"},
      {"check @app --registers 32 --gpu sm_90", "only one of"},
      {"check @app --launches ~empty.jsonl --gpu sm_75", "holds no launches"},
      {"check @app --driver new --gpu sm_90", "--driver"},
      {"check @app --ignore stak --gpu sm_90", "did you mean 'stack'"},
      {"check @app --baseline ~other.json --gpu sm_90", "not the output of"},
      {"inspect @app --arch sm_75", "targets are sm_80, sm_90, compute_90"},
      {"inspect @app --arch hopper", "not a target"},
  };
  for (const auto& [line, message] : cases) {
    const Outcome outcome = run(line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.out, IsEmpty()) << line;
    EXPECT_THAT(split(trim(outcome.err), '\n'), ElementsAre(HasSubstr(message))) << line;
  }
}

TEST_F(Commands, TheCMakeFunctionAddsTheCheckAsATest) {
  home_.write("CMakeLists.txt",
              cat("cmake_minimum_required(VERSION 3.22)\nproject(user NONE)\nenable_testing()\n"
                  "include(",
                  source_path("cmake/GpuprobeCheck.cmake"),
                  ")\nadd_executable(app IMPORTED)\n"
                  "set_property(TARGET app PROPERTY IMPORTED_LOCATION ",
                  sample_path("app"),
                  ")\n"
                  "gpuprobe_add_check(app GPUS sm_80 \"RTX 3090\" DRIVER 580 IGNORE stack)\n"
                  "gpuprobe_add_check(app NAME turing GPUS sm_75)\n"));
  const auto tool = [&](Arguments command) {
    command.insert(command.begin(), "/usr/bin/env");
    return testing::run(command, home_.environment);
  };
  const std::string build = home_.path("build");
  ASSERT_EQ(tool({"cmake", "-GNinja", "-S", home_.path(), "-B", build,
                  "-DGPUPROBE_EXECUTABLE=" + build_path("bin/gpuprobe")})
                .status,
            0);
  EXPECT_EQ(tool({"ctest", "--test-dir", build, "--no-tests=error", "-R", "gpuprobe.app"}).status,
            0);
  EXPECT_THAT(tool({"ctest", "--test-dir", build, "--output-on-failure", "-R", "turing"}).out,
              HasSubstr("code=sm_75"));
}

}  // namespace
}  // namespace gpuprobe::testing
