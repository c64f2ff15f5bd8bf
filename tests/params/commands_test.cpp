#include <gmock/gmock.h>

#include <gpuprobe/types/records.hpp>
#include <gpuprobe/types/suggest.hpp>

#include "core/rules/alignment.hpp"
#include "core/spec/compiled.hpp"
#include "io/file.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// Every test runs in process, and again through a daemon over gRPC.
class Commands : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (!GetParam()) return;
    daemon_ = home_.start_daemon();
    home_.environment["GPUPROBE_ADDRESS"] = home_.address();
  }

  std::string succeeds(const Arguments& arguments, std::string_view input = "") {
    const Outcome outcome = home_.gpuprobe(arguments, input);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }
  std::string refused(const Arguments& arguments, std::string_view input = "") {
    const Outcome outcome = home_.gpuprobe(arguments, input);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 1) << outcome.err;
    return outcome.err;
  }
  // "BASIS VALUES" of the stored HVM spec.
  std::string get(const std::string& gpu, Arguments more = {}) {
    more.insert(more.begin(), {"params", "get", "hvm.evaluator", "--json", "--gpu", gpu});
    const FitResult result = home_.gpuprobe(more).json<FitResponse>().results.at(0);
    return cat(name_of(result.basis.value()), ' ', to_text(result.values));
  }

  const std::string hvm_ = source_path("examples/hvm.toml");
  Home home_;
  std::unique_ptr<Process> daemon_;
};
INSTANTIATE_TEST_SUITE_P(, Commands, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "Daemon" : "InProcess"; });

TEST_P(Commands, FitGivesHvmItsTableAsJsonTextAndFlags) {
  Arguments fit{"fit", hvm_, "--gpu", "1080 ti", "--gpu", "1050 ti", "--gpu", "3060 laptop"};
  EXPECT_THAT(succeeds(fit), HasSubstr("common to all: G=268435456 L=3968"));
  fit.emplace_back("--flags");
  EXPECT_EQ(succeeds(fit), "-DG=268435456 -DL=3968\n");
  fit.back() = "--gpu=sm_75";
  fit.emplace_back("--json");
  std::vector<std::string> values;
  for (const FitResult& result : home_.gpuprobe(fit).json<FitResponse>().results) {
    values.push_back(to_text(result.values));
  }
  EXPECT_THAT(values, ElementsAre("G=536870912 L=3968", "G=268435456 L=3968", "G=268435456 L=8192",
                                  "L=5248"));
}

TEST_P(Commands, FitExitsWithOneWhenNothingIsKnownToLaunch) {
  const Outcome flags = home_.gpuprobe({"fit", hvm_, "--gpu", "sm_75", "--flags"});
  EXPECT_EQ(flags.status, 1);
  EXPECT_EQ(flags.out, "");
  const Outcome table = home_.gpuprobe({"fit", hvm_, "--gpu", "t4", "--free-memory", "200M"});
  EXPECT_EQ(table.status, 1);
  EXPECT_THAT(table.out, HasSubstr("even at G=67108864 L=1280, global-memory/too-large"));
  EXPECT_THAT(
      refused({"fit", "-", "--gpu", "t4"}, "[parameters]\nN = [0]\n[launch]\ngrid = '1 % N'"),
      HasSubstr("line 4: launch.grid '1 % N' divides by zero at N=0"));
}

TEST_P(Commands, APinIsServedUntilItIsBannedOrRemoved) {
  succeeds({"params", "add", hvm_});
  succeeds({"params", "pin", "hvm.evaluator", "L=2K", "G=2**28", "--gpu", "1080 ti"});
  succeeds({"params", "pin", "hvm.evaluator", "L=1280", "G=64M", "--gpu", "sm_61", "--elements",
            "1000"});
  EXPECT_EQ(get("1080 ti"), "pinned G=268435456 L=2048");
  EXPECT_EQ(get("1050 ti"), "model G=268435456 L=3968");
  EXPECT_EQ(get("1050 ti", {"--elements", "600"}), "pinned G=67108864 L=1280");
  EXPECT_EQ(get("1080 ti", {"--free-memory", "2G"}), "model G=67108864 L=2048");
  succeeds({"params", "ban", "hvm.evaluator", "G=2**28", "--gpu", "sm_61", "--note", "hangs"});
  EXPECT_EQ(get("1080 ti"), "model G=536870912 L=3968");
  EXPECT_EQ(get("1050 ti"), "model G=134217728 L=3968");
  EXPECT_THAT(succeeds({"params", "list"}), HasSubstr("hangs"));
  succeeds({"params", "remove", "hvm.evaluator", "--banned"});
  EXPECT_EQ(get("1080 ti"), "pinned G=268435456 L=2048");
  succeeds({"params", "remove", "hvm.evaluator"});
  EXPECT_THAT(succeeds({"params", "list"}), HasSubstr("No parameters"));
}

TEST_P(Commands, APinThatBreaksTheSpecOrARuleIsRefused) {
  succeeds({"params", "add", hvm_});
  const auto pin = [&](const char* name, const char* l, const char* g) {
    return refused({"params", "pin", name, l, g, "--gpu", "1050 ti"});
  };
  EXPECT_THAT(pin("hvm.evaluator", "L=4096", "G=128M"), HasSubstr("shared-memory/too-large"));
  EXPECT_THAT(pin("hvm.evaluator", "L=1280", "G=512M"), HasSubstr("global-memory/too-large"));
  EXPECT_THAT(pin("hvm.evaluator", "L=2048", "G=32M"), HasSubstr("G >= 16384 * (L + 2048)"));
  EXPECT_THAT(pin("hvm.evaluator", "L=1281", "G=64M"), HasSubstr("1280 to 8192 in steps of 128"));
  EXPECT_THAT(pin("hvm.evaluator", "L=1280", "H=1M"), HasSubstr("no parameter is named 'H'"));
  EXPECT_THAT(pin("hvm.evaluater", "L=1280", "G=64M"), HasSubstr("did you mean 'hvm.evaluator'"));
  EXPECT_THAT(succeeds({"params", "list"}), Not(HasSubstr("pinned")));
}

TEST_P(Commands, APinForTheLargerVariantIsNotServedOnTheSmaller) {
  succeeds({"params", "add", hvm_});
  succeeds({"params", "pin", "hvm.evaluator", "L=1280", "G=512M", "--gpu", "rtx 2060 12gb"});
  EXPECT_EQ(get("rtx 2060 12gb"), "pinned G=536870912 L=1280");
  EXPECT_EQ(get("rtx 2060 6gb"), "model G=268435456 L=5248");
}

TEST_P(Commands, APinForACardThatOutgrewTheCatalogSurvivesAnExport) {
  succeeds({"params", "add", hvm_});
  succeeds({"import", "-"},
           "name, compute_cap, memory.total\nNVIDIA GeForce GTX 1650, 7.5, 8192 MiB");
  succeeds({"params", "pin", "hvm.evaluator", "L=1280", "G=512M", "--gpu", "stored"});
  EXPECT_THAT(Home().gpuprobe({"import", "-"}, succeeds({"export"})).out, HasSubstr("3 new"));
}

TEST_P(Commands, AKernelsPinIsWhatSuggestThenGives) {
  const std::string file = home_.path("k.cubin");
  const std::string source = home_.write(
      "k.cu", "__global__ void __launch_bounds__(256) fill(int* p) { p[threadIdx.x] = 1; }");
  ASSERT_EQ(run({GPUPROBE_NVCC, "-cubin", "-arch=sm_86", source, "-o", file}).status, 0);
  succeeds({"params", "pin", file, "fill", "--block", "32", "--shared", "1K", "--gpu", "a10"});
  const SuggestResult result =
      home_.gpuprobe({"suggest", file, "fill", "--elements", "1e6", "--gpu", "a10", "--json"})
          .json<SuggestResponse>()
          .results.at(0);
  EXPECT_EQ(result.basis, Basis::kPinned);
  EXPECT_EQ(result.block, (Dim3{32}));
  EXPECT_THAT(refused({"params", "pin", file, "fill", "--block", "512", "--gpu", "a10"}),
              HasSubstr("block/over-launch-bounds"));
  EXPECT_THAT(refused({"params", "pin", file, "fill", "--block", "32", "--gpu", "t4"}),
              HasSubstr("no-kernel-image"));
  succeeds({"params", "remove", "fill"});
  EXPECT_THAT(succeeds({"params", "list"}), HasSubstr("No parameters"));
}

TEST_P(Commands, AnExportCarriesEverythingAndImportsOnlyOnce) {
  const std::string paste = source_path("tests/fixtures/h100/nvidia-smi.txt");
  succeeds({"params", "add", hvm_});
  succeeds({"params", "pin", "hvm.evaluator", "L=2048", "G=128M", "--gpu", "1080 ti"});
  EXPECT_THAT(succeeds({"import", paste}), HasSubstr("1 new"));
  EXPECT_THAT(succeeds({"import", paste}), HasSubstr("0 new"));
  std::string exported = succeeds({"export"});
  const Home other;
  EXPECT_THAT(other.gpuprobe({"import", "-"}, exported).out, HasSubstr("3 new"));
  EXPECT_EQ(other.gpuprobe({"export"}).out, exported);
  EXPECT_THAT(succeeds({"import", "-"}, exported), HasSubstr("0 new"));

  // A pin that was edited past a limit is stored, and never served.
  exported.replace(exported.find("\"L\":2048"), 8, "\"L\":4096");
  EXPECT_THAT(home_.gpuprobe({"import", "-"}, exported).err, HasSubstr("shared-memory/too-large"));
  EXPECT_THAT(get("1080 ti"), ::testing::StartsWith("model"));
}

TEST_P(Commands, ATunersBestValuesAreServedOnceItsResultsAreImported) {
  succeeds({"params", "add", hvm_});
  succeeds(
      {"import", "-", "--spec", "hvm.evaluator"},
      R"({"device_name": "Tesla T4", "kernel_name": "evaluator", "tune_params_keys": ["L", "G"],
 "tune_params": {"L": [1280, 2560], "G": [134217728]}, "cache": {
 "1280,134217728": {"L": 1280, "G": 134217728, "time": 2.0},
 "2560,134217728": {"L": 2560, "G": 134217728, "time": 1.0}}})");
  EXPECT_EQ(get("t4"), "measured G=134217728 L=2560");
  EXPECT_EQ(get("a10"), "transferred G=134217728 L=2560");
}

TEST_P(Commands, ShowGivesAProfileWithItsSourcesOrComparesTwo) {
  const Profile gpu = home_.gpuprobe({"show", "1080ti", "--json"}).json<Profile>();
  EXPECT_EQ(gpu.multiprocessors, 28);
  EXPECT_EQ(gpu.source, Source::kCatalog);
  EXPECT_THAT(succeeds({"show", "sm_86"}), ::testing::ContainsRegex("global_memory +unknown"));
  EXPECT_THAT(succeeds({"show", "1080 ti", "1050 ti"}), HasSubstr("3 differences"));
  EXPECT_THAT(refused({"show", "-"}, "it crashes"), HasSubstr("no GPU's name"));
}

// What lookup_program prints, on the stand-in H100 with this much memory.
std::string look_up(Home& home, const char* program, const char* memory, Arguments more = {}) {
  home.write("driver.txt", cat("gpus 1\ntotalGlobalMem ", memory, '\n'));
  more.insert(more.begin(), {build_path(cat("tests/", program)),
                             build_path("test-kernels/hvm.cubin"), "evaluator", "hvm.evaluator"});
  return run(more, home.environment).out;
}

TEST_P(Commands, LookupSolvesForTheCallersFreeMemoryAndApplySetsTheOptIn) {
  EXPECT_THAT(look_up(home_, "lookup_gpuprobe", "85017493504"), HasSubstr("no spec named"));
  succeeds({"params", "add", hvm_});
  EXPECT_EQ(look_up(home_, "lookup_gpuprobe", "85017493504"), "L=8192 G=536870912; opt-in 98304");
  EXPECT_EQ(look_up(home_, "lookup_gpuprobe", "7200000000", {"c"}),
            "L=6144 G=134217728; opt-in 73728");
  EXPECT_THAT(look_up(home_, "lookup_gpuprobe", "1800000000"),
              HasSubstr("global-memory/too-large"));
  succeeds({"params", "pin", "hvm.evaluator", "L=1280", "G=64M", "--gpu", "sm_90"});
  EXPECT_EQ(look_up(home_, "lookup_gpuprobe", "85017493504"), "L=1280 G=67108864; opt-in 48112");
}

TEST_P(Commands, ApplyRefusesAKernelThatHasOutgrownItsSpec) {
  succeeds({"params", "add", "-"},
           "name = 'hvm.evaluator'\n[parameters]\nL = {min = 1, max = 20000}\nG = "
           "1\n[launch]\nblock = 128\ndynamic_shared = 'L * 12'");
  EXPECT_THAT(look_up(home_, "lookup_gpuprobe", "85017493504"),
              ::testing::MatchesRegex("the kernel does not match its spec.*; opt-in 48112"));
}

TEST_P(Commands, TheOfflineLibraryServesAnExportedFile) {
  succeeds({"params", "add", hvm_});
  succeeds({"params", "ban", "hvm.evaluator", "L=8192", "--gpu", "H100 80GB HBM3"});
  Home shipped;
  shipped.environment["GPUPROBE_PARAMS"] = shipped.path("params.json");
  succeeds({"export", shipped.path("params.json")});
  EXPECT_EQ(look_up(shipped, "lookup_offline", "85017493504"), "L=8064 G=536870912; opt-in 96768");
}

TEST(EmbeddedParameters, AreServedWithNoFileVariableOrLibrary) {
  Home shipped;
  EXPECT_EQ(look_up(shipped, "lookup_embedded", "85017493504"), "L=8064 G=536870912; opt-in 96768");
  EXPECT_THAT(run({"readelf", "-d", build_path("tests/lookup_embedded")}).out,
              Not(::testing::ContainsRegex("libgpuprobe|zstd|lz4|sqlite")));
}

TEST(LayoutCommand, PlacesArraysAndRejectsOffsetsThatAreNotAligned) {
  const Home home;
  const auto placed = home.gpuprobe({"layout", "bool:3", "int64:3", "--json"}).json<SharedLayout>();
  EXPECT_THAT(placed.offsets, ElementsAre(0, 8));
  EXPECT_EQ(placed.size, 32);
  EXPECT_EQ(home.gpuprobe({"layout", "bool:3", "int64:3", "--offsets", "0,3"}).status, 1);
  EXPECT_EQ(home.gpuprobe({"layout", "bool:-3"}).status, 2);
}

}  // namespace
}  // namespace gpuprobe::testing
