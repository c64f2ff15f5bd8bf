#include <gmock/gmock.h>

#include <csignal>
#include <gpuprobe/types/records.hpp>
#include <gpuprobe/types/suggest.hpp>

#include "client/connect.hpp"
#include "core/device/facts.hpp"
#include "tests/support/process.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

const std::string kRecordedCubin = build_path("test-kernels/h100.cubin");

DevicesResponse devices_of(const Home& home) {
  return home.gpuprobe({"devices", "--json"}).json<DevicesResponse>();
}

TEST(Daemon, ProbesEveryAttributeOfTheRecordedH100) {
  Home home;
  home.plug_in_h100(2);
  const auto daemon = home.start_daemon();
  const DevicesResponse response = devices_of(home);
  EXPECT_THAT(response.store, HasSubstr("gpuprobed"));
  ASSERT_EQ(response.devices.size(), 2);
  const Profile& gpu = response.devices[1];
  EXPECT_NE(gpu.uuid, response.devices[0].uuid);
  EXPECT_EQ(gpu.source, Source::kProbed);
  EXPECT_EQ(gpu.driver_version, "580.178.04");
  EXPECT_EQ(gpu.free_memory, 85017493504);
  EXPECT_GT(gpu.attributes.size(), 115);
  EXPECT_EQ(gpu.attributes.at("l2_cache_size"), 52428800);
  for (const Fact& fact : facts()) {
    if (!fact_text(h100(), fact)) continue;
    EXPECT_EQ(fact_text(gpu, fact), fact_text(h100(), fact)) << fact.name;
  }
}

TEST(Daemon, AnOldDriversMissingAttributesComeFromTheArchitecture) {
  Home home;
  home.write("driver.txt",
             "cudaDevAttrComputeCapabilityMajor 3\ncudaDevAttrMaxSharedMemoryPerBlockOptin "
             "0\ncudaDevAttrClusterLaunch none\n");
  const Profile gpu = devices_of(home).devices.at(0);
  EXPECT_EQ(gpu.shared_per_block_optin, 49152);
  EXPECT_EQ(gpu.cluster_launch, false);
  EXPECT_EQ(gpu.sources.at("cluster_launch"), Source::kArchitecture);
}

TEST(Daemon, AnswersAllRecordedLaunchesAsTheDriverDidThroughTheCommandLine) {
  Home home;
  home.plug_in_h100();
  const auto daemon = home.start_daemon();
  const std::vector<RecordedLaunch> recorded = h100_launches();
  std::string lines;
  for (const RecordedLaunch& row : recorded)
    lines += to_json(row.launch, JsonStyle::kBrief) + "\r\n";
  const Outcome outcome = home.gpuprobe(
      {"check", kRecordedCubin, "--launches", home.write("l.jsonl", lines), "--json"});
  EXPECT_EQ(outcome.status, 1);
  const std::string_view out = outcome.out;
  std::size_t at = 0;
  for (const RecordedLaunch& row : recorded) {
    const auto next_value = [&](std::string_view field) {
      at = out.find(cat('"', field, "\":"), at) + field.size() + 3;
      return trim(out.substr(at, out.find(',', at) - at));
    };
    ASSERT_EQ(next_value("cuda_error"), cat('"', row.error, '"')) << to_json(row.launch);
    ASSERT_EQ(next_value("blocks_per_sm"), row.blocks_per_sm ? cat(*row.blocks_per_sm) : "null");
  }
}

TEST(Daemon, ReportsAMissingHungOrCrashingDriverAndKeepsServing) {
  for (const auto& [settings, reason] : {std::pair{"gpus 0", "sees no GPU"},
                                         {"init hang", "did not answer in 1 second"},
                                         {"init crash", "died inside"},
                                         {"init 803", "did not start"}}) {
    const Home home;
    home.write("driver.txt", settings);
    const auto daemon = home.start_daemon({"--probe-timeout", "1"});
    EXPECT_THAT(devices_of(home).probe_error.value_or(""), HasSubstr(reason));
    EXPECT_EQ(
        home.gpuprobe({"check", "--registers", "32", "--block", "64", "--gpu", "sm_86"}).status, 0);
  }
}

TEST(Daemon, NoticesANewDriverAndASwappedCardAndKeepsTheHistory) {
  Home home;
  home.plug_in_h100();
  const auto daemon = home.start_daemon();
  const Profile first = devices_of(home).devices.at(0);
  const auto change = [&](const char* settings, const char* logged) {
    const std::size_t before = daemon->err().size();
    home.write("driver.txt", settings);
    daemon->signal(SIGHUP);
    EXPECT_TRUE(eventually([&] { return daemon->err().find(logged, before) != std::string::npos; }))
        << daemon->err();
  };
  change("driver 590.1\n", "driver 580.178.04 -> 590.1");
  change("driver 580.178.04\n", "driver 590.1 -> 580.178.04");
  change("serial 1\n", "is new");
  const auto api = connect({.address = home.address()});
  EXPECT_TRUE(
      eventually([&] { return must(api->call(ListRequest{RecordKind::kDevice})).total == 3; }));
  const auto history = must(api->call(ListRequest{RecordKind::kDevice, first.uuid})).records;
  ASSERT_EQ(history.size(), 2);
  EXPECT_EQ(history.back().device->driver_version, first.driver_version);
}

TEST(Daemon, RefusesASecondOneStopsCleanlyAndRestartsAfterBeingKilled) {
  const Home home;
  auto daemon = home.start_daemon();
  const Outcome second = run({build_path("bin/gpuprobed")}, home.environment);
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("already running"));
  daemon->signal(SIGKILL);
  daemon->wait();
  EXPECT_EQ(devices_of(home).store, home.path("gpuprobe.db"));
  daemon = home.start_daemon();
  EXPECT_THAT(devices_of(home).store, HasSubstr("gpuprobed"));
  daemon->signal(SIGTERM);
  EXPECT_EQ(daemon->wait().status, 0);
  EXPECT_NE(access(home.path("gpuprobe.sock").c_str(), F_OK), 0);
}

TEST(Daemon, CarriesLargeMessagesAndErrorsWholeAndIsFoundAgainAfterARestart) {
  const Home home;
  auto daemon = home.start_daemon();
  const auto api = connect({.address = home.address()});
  const Record large{.kernel = Kernel{.name = "k", .demangled = std::string(9 * kMiB, 'x')}};
  must(api->call(PutRequest{{large}}));
  daemon.reset();
  daemon = home.start_daemon();
  EXPECT_EQ(must(api->call(ListRequest{})).records.at(0).kernel->demangled,
            large.kernel->demangled);
  EXPECT_THAT(error_of(api->call(DevicesRequest{{{.name = "100% é"}}})), HasSubstr("'100% é'"));
}

TEST(CommandLine, AConfiguredDaemonThatIsAwayIsNotReplacedSilently) {
  Home home;
  home.environment["GPUPROBE_ADDRESS"] = home.address();
  const Outcome outcome = home.gpuprobe({"devices"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, ::testing::MatchesRegex("gpuprobe: cannot reach the daemon[^\n]*\n"));
}

TEST(CommandLine, AQuestionWritesNothingToDisk) {
  const Home home;
  const Outcome outcome = home.gpuprobe(
      {"suggest", kRecordedCubin, "regs_b", "--elements", "1e6", "--gpu", "9.0", "--json"});
  const SuggestResult result = outcome.json<SuggestResponse>().results.at(0);
  EXPECT_GE(result.grid->x * result.block->x, 1000000);
  EXPECT_NE(access(home.path("gpuprobe.db").c_str(), F_OK), 0);
}

TEST(CommandLine, AnOptInWithNoValueIsAsMuchAsTheLaunchUses) {
  const Home home;
  EXPECT_EQ(home.gpuprobe({"check", "--block", "64", "--shared", "96K", "--gpu", "8.6"}).status, 1);
  EXPECT_EQ(home.gpuprobe({"check", "--block", "64", "--opt-in", "--shared", "96K", "--gpu", "8.6"})
                .status,
            0);
}

TEST(CommandLine, AnEmptyProblemIsSaidToBeEmpty) {
  const Outcome outcome =
      Home().gpuprobe({"suggest", kRecordedCubin, "plain", "--elements", "0", "--gpu", "9.0"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("the problem is empty"));
}

TEST(CommandLine, BadInputGetsOneLineAndStatusTwo) {
  const Home home;
  const std::vector<std::pair<Arguments, const char*>> cases{
      {{"chek"}, "did you mean 'check'"},
      {{"inspect", source_path("CMakeLists.txt")}, "CMakeLists.txt"},
      {{"suggest", kRecordedCubin, "regs_z", "--elements", "9", "--gpu", "9.0"},
       "did you mean 'regs_a'"},
      {{"suggest", kRecordedCubin, "plain", "--elements", "-9"}, "negative"},
      {{"suggest", kRecordedCubin, "plain", "--elements", "99999999999999999999"}, "64 bits"},
      {{"suggest", kRecordedCubin, "plain", "--elements", "9"}, "--gpu sm_86"},
      {{"check", "--block", "1", "--shared", "-1", "--gpu", "9.0"}, "negative"},
      {{"check", "--block", "--gpu", "9.0"}, "--block needs a value"},
      {{"check", "--blok", "1"}, "did you mean '--block'"},
      {{"show", "sm_85"}, "sm_8"},
      {{"show", "rtx 3061"}, "3060"}};
  for (const auto& [arguments, expected] : cases) {
    const Outcome outcome = home.gpuprobe(arguments);
    EXPECT_EQ(outcome.status, 2) << expected;
    EXPECT_THAT(outcome.err, HasSubstr(expected));
    EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 1) << outcome.err;
  }
}

}  // namespace
}  // namespace gpuprobe::testing
