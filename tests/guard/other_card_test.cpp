// What `run --as` and a recording say about a card that the program did not run on.
#include <sys/stat.h>

#include "io/file.hpp"
#include "tests/guard/run_fixture.hpp"
#include "tests/support/launch_lines.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// As HVM: it asks nothing, and its sizes are constants.
const Arguments kHardCoded{"start-runtime", "alloc 6643974192", "opt-in reverse shared=98304",
                           "launch reverse shared=98304"};
constexpr const char* kAskArchitecture = "ask 75";
constexpr const char* kAskSharedMemory = "ask 97";
constexpr const char* kAskMultiprocessors = "ask 16";

class OtherCard : public Run {
 protected:
  // Each finding's severity and code.
  std::vector<std::string> as(const std::string& card, const Arguments& script) {
    guard(script, {"--as", card});
    std::vector<std::string> found;
    for (const Report& report : summary.findings) {
      found.push_back(cat(name_of(report.finding.severity), ' ', report.finding.code));
    }
    return found;
  }

  std::vector<LaunchLine> record(const Arguments& script, Arguments options = {}) {
    options.insert(options.end(), {"--record", recording});
    guard(script, options);
    return must(read_launch_lines(recording));
  }

  // The worst verdict of the last recording.
  Verdict check(const std::string& card) {
    checked = home.gpuprobe({"check", "--launches", recording, "--gpu", card, "--strict"});
    if (checked.status == 0) return Verdict::kOk;
    const int lenient = home.gpuprobe({"check", "--launches", recording, "--gpu", card}).status;
    EXPECT_LT(lenient, 2) << checked.err;
    return lenient == 0 ? Verdict::kUnknown : Verdict::kFails;
  }

  static Arguments after(const std::string& first, Arguments script) {
    script.insert(script.begin() + 1, first);
    return script;
  }

  const std::string recording = home.path("launches.jsonl");
  Outcome checked;
};

TEST_F(OtherCard, TheProgramSeesTheCardsLimits) {
  EXPECT_EQ(text({"limits"}, {"--as", "1080 ti"}).out,
            "major 9, opt-in 49152 and 49152, clusters 0, 28 SMs, 10 GiB free\n");
  guard({"alloc 4G", "free", "alloc 4G", "limits"}, {"--as", "3060 laptop"});
  EXPECT_THAT(outcome.out, EndsWith("30 SMs, 1 GiB free\n"));
  EXPECT_THAT(summary.findings, IsEmpty());
  EXPECT_THAT(summary.not_emulated, Not(IsEmpty()));
  EXPECT_EQ(text({}, {"--as", "sm_75+"}).status, 2);
}

TEST_F(OtherCard, TheGridThatFillsTheCardShrinksAndNothingPastAnOldStructIsWritten) {
  EXPECT_EQ(text({"full-grid reverse", "old-properties"}, {"--as", "3060 laptop"}).out,
            "30 blocks of 1024\n12345\n");
}

TEST_F(OtherCard, AProgramThatHardCodesItsSizesFails) {
  EXPECT_THAT(as("1080 ti", kHardCoded), ElementsAre("error shared-memory/too-large"));
  EXPECT_THAT(as("3060 laptop", kHardCoded), ElementsAre("error global-memory/too-large"));
  EXPECT_THAT(summary.undecided, IsEmpty());

  ASSERT_EQ(record(kHardCoded).size(), 1);
  EXPECT_EQ(check("3050 ti laptop"), Verdict::kFails);
  EXPECT_THAT(checked.out, HasSubstr("global-memory/too-large"));
  EXPECT_EQ(check("1080 ti"), Verdict::kFails);
  EXPECT_THAT(checked.out, HasSubstr("shared-memory/too-large"));
  EXPECT_EQ(check("rtx 4090"), Verdict::kOk);
}

TEST_F(OtherCard, AProgramThatAskedForItsArchitectureIsUnknown) {
  for (const char* question : {kAskArchitecture, "call cudaFuncGetAttributes_v3020"}) {
    EXPECT_THAT(as("1080 ti", after(question, kHardCoded)),
                ElementsAre("warning shared-memory/too-large"));
    EXPECT_THAT(summary.undecided, ElementsAre(HasSubstr("run --dry --as")));
    EXPECT_THAT(summary.findings.at(0).workaround, HasSubstr("run --dry --as"));
    EXPECT_EQ(summary.unjudged, 1);
  }
  record(after(kAskArchitecture, kHardCoded));
  EXPECT_EQ(check("1080 ti"), Verdict::kUnknown);
  EXPECT_EQ(check("rtx 4090"), Verdict::kUnknown);
  EXPECT_THAT(checked.out, HasSubstr("run --dry --as"));
  EXPECT_EQ(check("h200"), Verdict::kOk);
}

TEST_F(OtherCard, AProgramThatAskedWhichCardItHasIsUnknownOnEveryOther) {
  const Arguments launch{"start-runtime", "opt-in reverse shared=98304",
                         "launch reverse shared=98304"};
  for (const char* question : {"nvml nvmlDeviceGetName", "call cuDeviceGetName"}) {
    Arguments script = launch;
    script.insert(script.begin(), question);
    EXPECT_THAT(as("1080 ti", script), ElementsAre("warning shared-memory/too-large"));
    EXPECT_THAT(summary.undecided, ElementsAre(AllOf(HasSubstr("NVML"), HasSubstr("run --dry"))));
    record(script);
    EXPECT_EQ(check("1080 ti"), Verdict::kUnknown);
    EXPECT_EQ(check("h200"), Verdict::kUnknown);
    EXPECT_EQ(check("H100 80GB HBM3"), Verdict::kOk);
  }
}

TEST_F(OtherCard, WhatIsAllocatedAfterNvmlToldTheRealMemoryIsOnlyPerhapsNeeded) {
  const Arguments sized = after("nvml nvmlDeviceGetMemoryInfo", kHardCoded);
  EXPECT_THAT(as("3060 laptop", sized), ElementsAre("warning global-memory/too-large"));
  EXPECT_EQ(outcome.out, "nvmlDeviceGetMemoryInfo\n");
  EXPECT_THAT(summary.findings.at(0).finding.fix, HasSubstr("NVML"));
  EXPECT_THAT(summary.undecided, ElementsAre(HasSubstr("NVML")));
  EXPECT_THAT(as("1080 ti", sized), ElementsAre("error shared-memory/too-large"));
  record(sized);
  EXPECT_EQ(check("3060 laptop"), Verdict::kUnknown);
  EXPECT_THAT(as("3060 laptop", {"alloc 7G", "nvml nvmlDeviceGetMemoryInfo"}),
              ElementsAre("error global-memory/too-large"));
}

TEST_F(OtherCard, CountingGpusAndWhatNvidiasLibrariesAskOfNvmlExcuseNothing) {
  for (const char* question :
       {"nvml nvmlDeviceGetCount_v2", "nvml nvmlDeviceGetName from=libnccl.so",
        "nvml nvmlDeviceGetMemoryInfo from=libnccl.so"}) {
    EXPECT_THAT(as("1050 ti", after(question, kHardCoded)),
                ElementsAre("error global-memory/too-large", "error shared-memory/too-large"));
  }
}

TEST_F(OtherCard, NvmlBeforeCudaStartsAndNvidiaSmiMayHaveToldAnything) {
  ASSERT_EQ(chmod(home.write("nvidia-smi", "#!/bin/sh\necho \"real $1\"\n").c_str(), 0700), 0);
  home.environment["PATH"] = cat(home.path(""), ':', environment("PATH").value_or(""));
  const auto status = [&](const char* first, const Arguments& options) {
    Arguments script{first, "init", load()};
    script.insert(script.end(), kHardCoded.begin(), kHardCoded.end());
    outcome = steps(options, script);
    return outcome.status;
  };
  const Arguments strict{"--strict", "--as", "1050 ti"};
  EXPECT_EQ(status("shell true", strict), 1);
  for (const char* question : {"nvml nvmlDeviceGetName", "shell nvidia-smi\t-L"}) {
    EXPECT_EQ(status(question, strict), 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("run --dry --as"));
    status(question, {"--record", recording});
    EXPECT_EQ(check("1050 ti"), Verdict::kUnknown);
  }
  EXPECT_EQ(outcome.out, "real -L\n");
}

TEST_F(OtherCard, EveryRepeatOfAnUnknownLaunchIsCounted) {
  EXPECT_THAT(as("t4", {kAskArchitecture, "launch reverse times=100"}), IsEmpty());
  EXPECT_EQ(summary.unjudged, 100);
}

TEST_F(OtherCard, AQuestionExcusesOnlyWhatItsAnswerCouldHaveChanged) {
  // Under --as, the program was told the card's own limit.
  EXPECT_THAT(as("1080 ti", after(kAskSharedMemory, kHardCoded)),
              ElementsAre("error shared-memory/too-large"));
  EXPECT_THAT(as("t4", {kAskArchitecture, "launch reverse grid=1,70000 returns=1"}),
              ElementsAre("error grid/too-large"));
  record(after(kAskSharedMemory, kHardCoded));
  EXPECT_EQ(check("1080 ti"), Verdict::kUnknown);
  record(after(kAskMultiprocessors, kHardCoded));
  EXPECT_EQ(check("1080 ti"), Verdict::kFails);
  record({kAskMultiprocessors, "launch reverse grid=2000 by=cooperative"});
  EXPECT_EQ(check("rtx 3060"), Verdict::kUnknown);

  Arguments asks_too_late = kHardCoded;
  asks_too_late.insert(asks_too_late.end(), {"limits", "alloc 4 at=1"});
  record(asks_too_late);
  EXPECT_EQ(check("1080 ti"), Verdict::kFails);
  EXPECT_EQ(check("3050 ti laptop"), Verdict::kFails);
  record({"call cuMemGetInfo_v2", "alloc 70G", "launch reverse"});
  EXPECT_EQ(check("rtx 4090"), Verdict::kUnknown);
}

TEST_F(OtherCard, TritonsRefusalOfItsOwnKernelIsNotCalledClean) {
  const Outcome seen = text({cat(kAskSharedMemory, " from=libtriton.so")}, {"--as", "rtx 4090"});
  EXPECT_THAT(seen.err, AllOf(HasSubstr("compiled at run time"), HasSubstr("run --dry --as"),
                              Not(HasSubstr("no findings"))));
  record(
      {"sync from=libtriton.so", "opt-in reverse shared=147456", "launch reverse shared=147456"});
  EXPECT_EQ(check("rtx 4090"), Verdict::kUnknown);
}

TEST_F(OtherCard, TheReserveForALargeStackCountsBesideTheAllocations) {
  const std::string stack = "call cuCtxSetLimit a=0 b=65536";
  EXPECT_THAT(as("rtx 3070", {"alloc 6G"}), IsEmpty());
  EXPECT_THAT(as("rtx 3070", {"alloc 6G", stack}), ElementsAre("error global-memory/too-large"));
  // The two are never held together.
  record({"alloc 6G", "free", stack, "launch reverse"});
  EXPECT_EQ(check("rtx 3070"), Verdict::kOk);
}

TEST_F(OtherCard, StrictFailsWhereMemoryMayNotFitUnlessAnAllocatorCouldGiveItBack) {
  const Arguments strict{"--strict", "--as", "rtx 3070"};
  // HVM's allocation, and the stack of its print_result.
  const Arguments close{"alloc 6643974192", "call cuCtxSetLimit a=0 b=16416"};
  EXPECT_THAT(as("rtx 3070", close), ElementsAre("warning global-memory/too-large"));
  EXPECT_EQ(text(close, strict).status, 1);
  record(close);
  EXPECT_EQ(check("rtx 3070"), Verdict::kUnknown);
  EXPECT_EQ(text({"alloc 6643974192"}, strict).status, 0);
  EXPECT_EQ(text({"alloc 5G at=1 from=libc10_cuda.so", "alloc 5G at=2 from=libc10_cuda.so"}, strict)
                .status,
            0);
}

TEST_F(OtherCard, APeakThatNoLaunchSawIsRecordedEvenIfTheProgramIsKilled) {
  const auto lines = record({"launch reverse", "alloc 6G", "free", "launch copy4", "kill"});
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[2].count, 0);
  EXPECT_EQ(lines[2].launch.memory->allocated, 6 * kGiB);
  EXPECT_EQ(check("3050 ti laptop"), Verdict::kFails);
  EXPECT_EQ(check("rtx 4090"), Verdict::kOk);
}

TEST_F(OtherCard, ACachingAllocatorFailsOnlyByABlockThatCannotFitAlone) {
  const Arguments cached{"alloc 10G at=1 from=libc10_cuda.so", "alloc 11G at=2 from=libc10_cuda.so",
                         "launch reverse"};
  EXPECT_THAT(as("t4", cached), ElementsAre("warning global-memory/too-large"));
  EXPECT_THAT(summary.findings[0].finding.fix, HasSubstr("run --dry --as"));
  record(cached);
  EXPECT_EQ(check("t4"), Verdict::kUnknown);
  EXPECT_EQ(check("rtx 3070"), Verdict::kFails);
  EXPECT_EQ(check("a100"), Verdict::kOk);
  EXPECT_THAT(as("t4", {"alloc 10G at=1", "alloc 11G at=2"}),
              ElementsAre("error global-memory/too-large"));
}

TEST_F(OtherCard, EveryWayToAllocateIsCountedUntilItIsFreed) {
  const std::pair<const char*, const char*> ways[] = {
      {"cuMemAlloc_v2", "cuMemFree_v2"},
      {"cuMemAllocPitch_v2", "cuMemFree_v2"},
      {"cuMemAllocManaged", "cuMemFree_v2"},
      {"cuMemAllocAsync", "cuMemFreeAsync"},
      {"cuMemCreate", "cuMemRelease"},
      {"cuMipmappedArrayCreate", "cuMipmappedArrayDestroy"},
      {"cuGraphAddMemAllocNode", "cuMemFreeAsync"}};
  for (const auto& [allocate, free] : ways) {
    const auto gibibyte = [by = allocate](int key) { return cat("alloc 1G at=", key, " by=", by); };
    guard({gibibyte(1), gibibyte(2), cat("call ", free, " a=1"), gibibyte(3)});
    EXPECT_EQ(summary.peak_allocated / kGiB, 2) << allocate;
  }
  guard({"alloc 1G by=cuMipmappedArrayCreate levels=2", "alloc 1G by=cuMemCreate host=1 at=1"});
  EXPECT_EQ(summary.peak_allocated, kGiB + kGiB / 4);
  EXPECT_THAT(as("t4", {"alloc 40G by=cuMemAllocManaged"}),
              ElementsAre("warning global-memory/too-large"));
}

TEST_F(OtherCard, MappedMemoryOutlivesItsHandle) {
  Arguments script{"alloc 1G at=1 by=cuMemCreate", "call cuMemMap a=4G b=1G d=1",
                   "call cuMemRelease a=1", "alloc 1G at=2"};
  guard(script);
  EXPECT_EQ(summary.peak_allocated, 2 * kGiB);
  script.insert(script.end() - 1, "call cuMemUnmap a=4G b=1G");
  guard(script);
  EXPECT_EQ(summary.peak_allocated, kGiB);
}

}  // namespace
}  // namespace gpuprobe::testing
