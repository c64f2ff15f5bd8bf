#include <gmock/gmock.h>

#include <csignal>

#include "io/file.hpp"
#include "run/launcher/guarded_run.hpp"
#include "run/report/cupti_paths.hpp"
#include "tests/guard/run_fixture.hpp"
#include "tests/support/launch_lines.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* kIllegalAddress = "sync returns=700";

TEST_F(Run, EachRecordedFaultGetsItsCause) {
  const std::pair<Arguments, Arguments> cases[] = {
      {{"launch reverse shared=128", "sync"}, {}},
      {{"launch reverse shared=98304 returns=1"}, {"shared-memory/needs-opt-in"}},
      {{"opt-in reverse shared=300000", "launch reverse shared=300000 returns=1"},
       {"shared-memory/opt-in-refused", "shared-memory/too-large"}},
      {{"launch reverse grid=1,70000 returns=1"}, {"grid/too-large"}},
      {{"launch reverse block=2048 by=runtime returns=9"}, {"block/too-many-threads"}},
      {{"launch reverse grid=0 returns=1"}, {"grid/empty"}},
      {{"launch copy4 pointer=0x7004", "sync returns=716"},
       {"alignment/kernel-access", "alignment/fault"}},
      {{"launch deep", kIllegalAddress}, {"stack/unbounded", "stack/overflow"}},
      {{"launch frame returns=2"}, {"stack/reserve-too-large"}},
      {{"alloc 400G returns=2", "launch reverse pointer=0", kIllegalAddress},
       {"global-memory/allocation-failed", "global-memory/unchecked-allocation"}},
      {{"launch reverse grid=9000 by=cooperative returns=720"}, {"cooperative/grid-too-large"}},
      {{"launch reverse grid=16 cluster=16 returns=912"}, {"cluster/not-portable"}},
      {{"launch reverse block=1025 by=node returns=1"}, {"block/too-many-threads"}},
      {{"launch reverse", "launch reverse returns=400"}, {"program-bug/launch-refused"}},
      {{load("host_only"), "launch transform", "sync returns=715"},
       {"program-bug/null-call", "program-bug/fault"}},
  };
  for (const auto& [script, codes] : cases) {
    EXPECT_THAT(guard(script), ElementsAreArray(codes)) << script[0];
    EXPECT_GE(summary.launches, 1) << script[0];
  }
}

TEST_F(Run, AFindingIsPrintedOnceWithItsNumbersBothFixesAndACount) {
  const Outcome seen = text(
      {"launch reverse grid=1,131070 returns=1 times=3", "launch reverse grid=2,70000 returns=1"});
  EXPECT_EQ(seen.status, 0);
  EXPECT_EQ(seen.err.find("error["), seen.err.rfind("error["));
  for (const char* part :
       {"--> reverse in scripted on NVIDIA H100 80GB HBM3", "requested: 131070 blocks",
        "fix: launch 65535 blocks in y", "smaller batch or input, to at most 50%",
        "4 x grid/too-large in reverse"}) {
    EXPECT_THAT(seen.err, HasSubstr(part));
  }
  EXPECT_THAT(seen.err, EndsWith("gpuprobe: 4 launches checked, 1 error\n"));
  EXPECT_EQ(text({"launch reverse grid=0 returns=1"}, {"--strict"}).status, 1);
  EXPECT_EQ(text({"launch deep"}, {"--strict"}).status, 0);
}

TEST_F(Run, WhatTheDriverAcceptsIsNoErrorButIsNotCalledSafe) {
  EXPECT_THAT(guard({"launch reverse shared=98304 times=2"}), IsEmpty());
  EXPECT_EQ(summary.unjudged, 2);
}

TEST_F(Run, AChangedOptInAndAReusedHandleAreNoticed) {
  EXPECT_THAT(guard({"opt-in reverse shared=98304", "launch reverse shared=98304",
                     "opt-in reverse shared=1024", "launch reverse shared=98304 returns=1"}),
              ElementsAre("shared-memory/over-opt-in"));
  EXPECT_THAT(guard({"launch reverse", "unload", load(), "launch frame returns=2"}),
              ElementsAre("stack/reserve-too-large"));
}

TEST_F(Run, ALaunchThatHasOftenPassedIsStillChecked) {
  const std::string often = "launch copy4 shared=1024 times=10";
  const std::pair<Arguments, Arguments> cases[] = {
      {{"launch copy4 shared=1024 pointer=0x7008"}, {"alignment/kernel-access"}},
      {{"launch copy4 shared=1024 returns=400"}, {"program-bug/launch-refused"}},
      {{"opt-in copy4 shared=512", "launch copy4 shared=1024 returns=1"},
       {"shared-memory/over-opt-in"}},
      {{"unload", load(), "launch frame shared=1024 returns=2"}, {"stack/reserve-too-large"}},
      {{"sync", "alloc 1G returns=2", "launch copy4 shared=1024 pointer=0", kIllegalAddress},
       {"global-memory/allocation-failed", "global-memory/unchecked-allocation"}},
      {{"sync", "launch copy4 shared=1024", kIllegalAddress}, {"program-bug/fault"}},
  };
  for (auto [script, codes] : cases) {
    script.insert(script.begin(), often);
    EXPECT_THAT(guard(script), ElementsAreArray(codes)) << script[1];
    EXPECT_EQ(summary.launches, 11) << script[1];
    EXPECT_THAT(summary.findings.at(summary.findings.size() - 1).subject, AnyOf("copy4", "frame"));
  }
}

TEST_F(Run, ACallInsideALaunchDoesNotHideIt) {
  EXPECT_THAT(guard({"launch reverse nested=1", "launch deep nested=1"}),
              ElementsAre("stack/unbounded"));
  EXPECT_EQ(summary.launches, 2);
}

TEST_F(Run, AFaultIsBlamedOnlyOnWhatWasInFlight) {
  EXPECT_THAT(
      guard({"alloc 1G returns=2", "alloc 1G", "launch deep", "sync", "launch reverse pointer=0",
             "launch copy4", kIllegalAddress, kIllegalAddress}),
      ElementsAre("global-memory/allocation-failed", "stack/unbounded", "program-bug/fault"));
  EXPECT_THAT(summary.findings[2].finding.why, EndsWith("latest first: copy4; reverse"));
  EXPECT_EQ(summary.findings[2].count, 1);
}

TEST_F(Run, OtherFailingCallsAreWarningsUnlessFailingIsAnAnswer) {
  EXPECT_THAT(guard({"call cuMemsetD8_v2 returns=1", "call cuPointerGetAttribute returns=1",
                     "sync returns=600"}),
              ElementsAre("program-bug/failed-call"));
  EXPECT_EQ(summary.findings[0].finding.message, "cuMemsetD8 failed with cudaErrorInvalidValue");
}

TEST_F(Run, RepairRaisesTheOptInAndGuessesTheStackOnceOutsideCapture) {
  EXPECT_THAT(guard({"call cuStreamBeginCapture_v2", "launch deep", "state reverse",
                     "call cuStreamEndCapture", "launch deep times=2",
                     "launch reverse shared=98304", "launch reverse shared=65536", "state reverse"},
                    {"--repair"}),
              ElementsAre("stack/unbounded", "stack/repaired", "shared-memory/repaired"));
  // An eighth of the free memory, for 270,336 threads.
  EXPECT_EQ(outcome.out, "opt-in 49152, stack 1024\nopt-in 98304, stack 38912\n");
  EXPECT_EQ(summary.findings[1].count, 1);
  EXPECT_EQ(text({"launch deep", "state reverse"}).out, "opt-in 49152, stack 1024\n");
}

TEST_F(Run, ARepairDoesNotHideTheOptInThatTheProgramSetsLater) {
  EXPECT_EQ(text({"launch reverse kernel=1 shared=60000", "state reverse",
                  "opt-in reverse kernel=1 shared=100000", "state reverse"},
                 {"--repair"})
                .out,
            "opt-in 60000, stack 1024\nopt-in 100000, stack 1024\n");
}

TEST_F(Run, AGraphNodeMayNameAKernelInThePlaceOfAFunction) {
  EXPECT_THAT(guard({"launch reverse shared=98304 by=any-node returns=1"}),
              ElementsAre("shared-memory/needs-opt-in"));
  EXPECT_EQ(summary.findings.at(0).subject, "reverse");
}

TEST_F(Run, ALaunchAttributeCanStandInForAnOptIn) {
  EXPECT_THAT(guard({"launch reverse shared=98304 shared-mode=2 times=3",
                     "launch reverse grid=16 cluster=16 cluster-mode=2"}),
              IsEmpty());
  EXPECT_THAT(guard({"launch reverse shared=98304 shared-mode=2"}, {"--as", "rtx 3060"}),
              IsEmpty());
  EXPECT_EQ(summary.unjudged, 0);
  EXPECT_THAT(guard({"launch reverse shared=98304 shared-mode=2"}, {"--as", "t4"}),
              ElementsAre("shared-memory/too-large"));
  EXPECT_THAT(guard({"opt-in reverse shared=98304", "launch reverse shared=98304 times=10",
                     "launch reverse shared=98304 shared-mode=1 returns=1"}),
              ElementsAre("shared-memory/needs-opt-in"));
}

TEST_F(Run, AnAttributeOfAGraphNodeIsJudgedWithTheNodesLaunch) {
  const std::string node = "launch reverse by=node-attribute ";
  EXPECT_THAT(guard({node + "grid=16 cluster=16 returns=912"}),
              ElementsAre("cluster/not-portable"));
  EXPECT_THAT(guard({node + "grid=4 cluster=2"}, {"--as", "rtx 3060"}),
              ElementsAre("cluster/unsupported"));
}

TEST_F(Run, ADriverCallThatHangsDoesNotHangTheProgram) {
  EXPECT_THAT(guard({"launch reverse", "launch reverse by=node-attribute cluster=2 stuck=1",
                     "launch reverse grid=0 returns=1"}),
              ElementsAre("grid/empty"));
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(Run, TheClientLibrarysTrialsAreNotTheProgramsLaunches) {
  EXPECT_THAT(guard({"launch reverse block=2 by=trial returns=1", "launch reverse by=trial",
                     "launch reverse by=node-attribute cluster=3 returns=800"}),
              IsEmpty());
  EXPECT_EQ(summary.launches, 0);
}

TEST_F(Run, ALongKernelIsAWarningOnlyWhereThereIsAWatchdog) {
  home.environment["STAND_IN_MILLISECONDS"] = "1500";
  EXPECT_THAT(guard({"launch reverse", "sync"}), IsEmpty());
  home.environment["STAND_IN_SETTINGS"] = home.write("display", "cudaDevAttrKernelExecTimeout 1\n");
  EXPECT_THAT(guard({"launch reverse", "sync"}), ElementsAre("watchdog/near-limit"));
  // The last kernel's time is read as the process exits.
  EXPECT_THAT(guard({"launch reverse"}), ElementsAre("watchdog/near-limit"));
  EXPECT_EQ(summary.findings.at(0).finding.requested, 1500);
  home.environment["STAND_IN_MILLISECONDS"] = "20";
  EXPECT_THAT(guard({"launch reverse", "sync"}), IsEmpty());
}

TEST_F(Run, EveryKernelCanBeTimed) {
  Mailbox mailbox;
  must(mailbox.create(to_json(GuardSettings{.time_kernels = true})));
  const Outcome seen =
      run({scripted(), "init", load(), "launch reverse grid=7 times=5", "launch copy4 block=64"},
          {{kInjectionVariable, build_path("lib/libgpuprobe_guard.so")},
           {kGuardFolderVariable, mailbox.folder()},
           {"STAND_IN_MILLISECONDS", "2"}});
  ASSERT_EQ(seen.status, 0);
  const std::vector<KernelTime> times = mailbox.finish(0).tally.times();
  ASSERT_EQ(times.size(), 2);
  EXPECT_EQ(times[0].block, Dim3{64});
  EXPECT_EQ(times[1].kernel, "reverse");
  EXPECT_EQ(times[1].grid, Dim3{7});
  EXPECT_EQ(times[1].launches, 5);
  EXPECT_EQ(times[1].nanoseconds, 10'000'000);
}

TEST_F(Run, TheProbeListsTheMigInstancesThatCudaHides) {
  home.environment["STAND_IN_SETTINGS"] = home.write("mig", "mig 1\ninstances 2\n");
  const auto devices = [&] {
    return must(from_json<DevicesResponse>(home.gpuprobe({"devices", "--json"}).out)).devices;
  };
  const std::vector<Profile> all = devices();
  ASSERT_EQ(all.size(), 3);
  EXPECT_EQ(all[2].uuid, "MIG-13a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0");
  EXPECT_EQ(all[2].multiprocessors, 16);
  EXPECT_EQ(all[2].global_memory, 9984LL << 20);
  EXPECT_EQ(all[2].shared_per_block_optin, 232448);
  home.environment["CUDA_VISIBLE_DEVICES"] = "0";
  EXPECT_EQ(devices().size(), 1);
}

TEST(Cupti, TheVersionSuitsTheDriverAndTheOldestGpu) {
  const auto first_by_name = [](Count cuda, ComputeCapability gpu) {
    return cupti_paths(cuda, gpu).front();
  };
  EXPECT_EQ(first_by_name(13000, {7, 5}), "libcupti.so.13");
  EXPECT_EQ(first_by_name(13000, {7, 0}), "libcupti.so.12");
  EXPECT_EQ(first_by_name(12040, {8, 6}), "libcupti.so.12");
  EXPECT_THAT(cupti_advice(cupti_major(12040, {})), HasSubstr("nvidia-cuda-cupti-cu12"));
  EXPECT_THAT(cupti_advice(cupti_major(13000, ComputeCapability{6, 1})), HasSubstr("-cu12"));
}

TEST_F(Run, LaunchesAreRecordedAndStoredEvenIfTheProgramIsKilled) {
  const std::string file = home.path("launches.jsonl");
  guard({"opt-in reverse shared=65536", "launch reverse shared=65536 times=500 threads=4",
         "launch copy4", "kill"},
        {"--record", file});
  EXPECT_EQ(outcome.status, 128 + SIGKILL);
  const std::vector<LaunchLine> lines = must(read_launch_lines(file));
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0].count, 2000);
  EXPECT_EQ(lines[0].launch.opt_in, 65536);
  EXPECT_GT(lines[0].resources->registers, 0);
  EXPECT_THAT(home.gpuprobe({"doctor"}).out, HasSubstr("**database** (ok): 5 records"));

  EXPECT_EQ(command({"--record", file}, {"true"}).status, 0);
  EXPECT_EQ(must(read_launch_lines(file)).size(), 2);
  const Outcome refused = command({"--record", home.path("no/such")}, {"echo", "ran"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_EQ(refused.out, "");
}

TEST_F(Run, ChildProcessesAreGuardedAndTheirFindingsJoined) {
  const std::string one = cat(scripted(), " init '", load(), "' 'launch reverse grid=0 returns=1'");
  const Outcome seen =
      command({}, {"sh", "-c", cat("unset LD_LIBRARY_PATH; ", one, " & ", one, "; wait; exit 7")});
  EXPECT_EQ(seen.status, 7);
  EXPECT_THAT(
      seen.err,
      EndsWith(
          "2 x grid/empty in reverse\ngpuprobe: 2 launches checked in 2 processes, 1 error\n"));
}

TEST_F(Run, MemoryStaysFlatWhenEveryLaunchIsNew) {
  guard({"launch reverse times=5000 grow=1", "memory", "launch reverse times=300000 grow=1",
         "memory"});
  const std::vector<std::string_view> peaks = split(outcome.out, ' ');
  EXPECT_EQ(summary.launches, 305'000);
  EXPECT_EQ(summary.unrecorded, 301'000);
#ifndef __SANITIZE_ADDRESS__
  EXPECT_LT(*parse_count(peaks[1]) - *parse_count(peaks[0]), 512);
#endif
}

TEST_F(Run, AFaultInTheGuardLeavesTheProgramRunning) {
  guard({"launch reverse", "launch copy4 wild=1", "launch reverse", "state reverse"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "opt-in 49152, stack 1024\n");
  EXPECT_THAT(summary.not_guarded, ElementsAre(HasSubstr("bad memory access in cuLaunchKernel")));
}

TEST_F(Run, TheProgramsOwnFaultsStillReachIt) {
  EXPECT_EQ(steps({}, {"catch-faults", "init", "crash"}).status, 42);
  EXPECT_NE(steps({}, {"init", "crash"}).status, 0);
}

TEST_F(Run, AProfilerAlwaysGetsCupti) {
  for (const char* how : {"profile", "profile dlsym"}) {
    guard({"launch reverse", how, "launch reverse"});
    EXPECT_EQ(outcome.out, "profiler 0\n") << how;
    EXPECT_EQ(summary.launches, 1);
    EXPECT_THAT(summary.not_guarded, ElementsAre(HasSubstr("profiler")));
  }
  EXPECT_THAT(steps({}, {"profile", "init"}).err,
              HasSubstr("not guarded: a profiler is using CUPTI"));
  home.environment["CUDA_INJECTION64_PATH"] = "/other/tool.so";
  const Outcome other = command({}, {"printenv", "CUDA_INJECTION64_PATH"});
  EXPECT_EQ(other.out, "/other/tool.so\n");
  EXPECT_THAT(other.err, HasSubstr("not guarded"));
}

TEST_F(Run, ACommandThatIsNotGuardedRunsAsUsualAndSaysWhy) {
  const Outcome plain =
      home.gpuprobe({"run", "--", "sh", "-c", "cat; echo \"$0\"; exit 3", "[--json,a]"}, "input ");
  EXPECT_EQ(plain.status, 3);
  EXPECT_EQ(plain.out, "input [--json,a]\n");
  EXPECT_THAT(plain.err, HasSubstr("gpuprobe: not guarded: the command did not start CUDA"));
  EXPECT_EQ(command({}, {"printf", "%s|", "", "--", "[a,b]", "-h", "++"}).out, "|--|[a,b]|-h|++|");
  home.environment["GPUPROBE_CUPTI"] = home.path("missing.so");
  EXPECT_THAT(steps({}, {"init"}).err, HasSubstr("not guarded: no CUPTI library was found"));
}

TEST_F(Run, ACommandThatDoesNotExistIsAnError) {
  if (is_emulated()) GTEST_SKIP() << "under qemu-user, posix_spawn reports no error";
  EXPECT_EQ(command({}, {"no-such-command"}).status, 2);
}

TEST_F(Run, ASignalReachesTheCommand) {
  Process process({build_path("bin/gpuprobe"), "run", "--", "sh", "-c",
                   "trap 'exit 5' TERM; echo ready; while :; do sleep 0.02; done"},
                  home.environment);
  ASSERT_TRUE(eventually([&] { return process.out() == "ready\n"; }));
  process.signal(SIGTERM);
  EXPECT_EQ(process.wait().status, 5);
}

TEST_F(Run, ANotebookCanStartStopAndRestartTheGuardItself) {
  const std::string library = build_path("lib/libgpuprobe_guard.so");
  const std::string bad = "launch reverse grid=0 returns=1";
  const Outcome seen = run({scripted(), "init", load(), bad, "start-guard " + library, bad, bad,
                            "stop-guard " + library, bad, "start-guard " + library, "launch copy4",
                            "stop-guard " + library});
  EXPECT_THAT(seen.err, HasSubstr("from: cell 7"));
  EXPECT_EQ(seen.out,
            "started\ngpuprobe: 2 x grid/empty in reverse\ngpuprobe: 2 launches checked, 1 error\n"
            "started\ngpuprobe: 1 launch checked, no findings\n");
}

}  // namespace
}  // namespace gpuprobe::testing
