#include <gmock/gmock.h>

#include "core/device/catalog.hpp"
#include "core/rules/check.hpp"
#include "core/rules/memory_account.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

// Keeps the account through one scenario of tests/gpu/memory_scenarios.txt.
class Replay {
 public:
  explicit Replay(Bytes free) : gpu_(with_free(free)) {}

  const GpuMemory& gpu() const { return gpu_; }
  const ProgramMemory& memory() const { return memory_; }

  // What the program would hold if the step succeeded.
  ProgramMemory after(const Row& row) const {
    ProgramMemory memory = memory_;
    const std::string& step = row.at("step");
    const Bytes bytes = std::stoll(row.at(step == "leave" ? "measured" : "bytes"));
    const Count count = std::stoll(row.at("count"));
    for (Count i = 0; i < count; ++i) {
      if (step == "allocate" || step == "leave") add_allocation(memory, bytes);
      if (step == "free") remove_allocation(memory, allocations_.rbegin()[i]);
    }
    if (step == "stack_limit") memory.stack = bytes;
    if (step == "heap_limit") memory.heap = bytes;
    if (step == "attributes" || step == "launch") {
      // A module's globals, printf and malloc are loaded when its kernel is first used.
      const Module& module = modules_.back();
      if (!module.used) memory.module_globals += module.kernel.module_globals;
      Kernel kernel = module.kernel;
      if (step == "attributes") kernel.stack.reset();
      add_launch(memory, kernel);
    }
    if (step == "unload") memory.module_globals -= modules_.back().kernel.module_globals;
    return memory;
  }

  void take(const Row& row) {
    memory_ = after(row);
    const std::string& step = row.at("step");
    const Bytes bytes = std::stoll(row.at(step == "leave" ? "measured" : "bytes"));
    const Count count = std::stoll(row.at("count"));
    if (step == "allocate" || step == "leave")
      allocations_.insert(allocations_.end(), count, bytes);
    if (step == "free") allocations_.resize(allocations_.size() - count);
    if (step == "attributes") modules_.back().used = true;
    if (step == "unload") modules_.pop_back();
    if (!step.starts_with("load_")) return;
    modules_.push_back(
        {{.stack = step == "load_stack" ? bytes : 0,
          .module_globals = step == "load_globals" ? count * allocation_size(bytes) : 0,
          .calls_printf = step == "load_printf",
          .calls_malloc = step == "load_malloc"}});
  }

 private:
  struct Module {
    Kernel kernel;
    bool used = false;
  };

  static Profile with_free(Bytes free) {
    Profile gpu = h100();
    gpu.free_memory = free;
    return gpu;
  }

  GpuMemory gpu_;
  ProgramMemory memory_;
  std::vector<Bytes> allocations_;
  std::vector<Module> modules_;
};

TEST(RecordedMemory, EveryStepTakesWhatTheAccountSays) {
  std::optional<Replay> replay;
  Bytes at_start = 0;
  int compared = 0;
  int refused = 0;
  // After a refusal the driver holds no reserve at all, until the next launch takes one.
  bool reserve_dropped = false;
  for (const Row& row : read_table("h100/memory.tsv")) {
    const std::string& step = row.at("step");
    const Bytes free = std::stoll(row.at("free"));
    if (step == "context") replay.emplace(at_start = free);
    if (row.at("scenario") == "pool" || step == "streams") continue;
    SCOPED_TRACE(row.at("scenario") + ' ' + step + ' ' + row.at("bytes"));
    if (row.at("result") != "CUDA_SUCCESS") {
      EXPECT_EQ(replay->gpu().fits(replay->after(row)), Verdict::kFails);
      reserve_dropped = step == "stack_limit" || step == "launch";
      ++refused;
      continue;
    }
    replay->take(row);
    reserve_dropped &= step == "unload";
    // The heap is taken only by the launch that follows.
    if (reserve_dropped || (step == "attributes" && replay->memory().heap)) continue;
    const Range needed = replay->gpu().needed(replay->memory());
    EXPECT_NE(replay->gpu().fits(needed), Verdict::kFails);
    EXPECT_GE(at_start - free, needed.low);
    EXPECT_LE(at_start - free, needed.high);
    if (step == "stack_limit") EXPECT_EQ(at_start - free, needed.low);
    if (step == "largest_allocation") {
      ProgramMemory memory = replay->memory();
      const Bytes largest = std::stoll(row.at("measured")) + memory.allocated;
      const Range allocatable = replay->gpu().allocatable(memory);
      EXPECT_LE(allocatable.low, largest);
      EXPECT_GE(allocatable.low, largest - kUnusableMemory);
      EXPECT_GE(allocatable.high, largest);
    }
    if (step == "least_free_to_launch") {
      const Bytes least = std::stoll(row.at("measured")) + (at_start - free);
      const Range with_stack = replay->gpu().needed({.stack = 16416});
      EXPECT_LE(with_stack.low, least);
      EXPECT_GE(with_stack.high, least);
    }
    ++compared;
  }
  EXPECT_GT(compared, 200);
  EXPECT_GE(refused, 8);
}

TEST(RecordedMemory, TheContextAndThePoolAreAsMeasured) {
  const std::vector<Row> rows = read_table("h100/memory.tsv");
  const Bytes at_start = std::stoll(rows[0].at("free"));
  const Range available = *GpuMemory(h100()).available();
  EXPECT_LE(available.low, at_start);
  EXPECT_GE(available.high, at_start);
  EXPECT_LE(available.high - available.low, kMiB);
  Bytes asked = 0;
  for (const Row& row : rows) {
    if (row.at("step") != "allocate_async") continue;
    asked += std::stoll(row.at("bytes"));
    EXPECT_EQ(at_start - std::stoll(row.at("free")), round_up(asked, kPoolStep));
  }
  EXPECT_GT(asked, 0);
}

const Kernel kSmallKernel{.registers = 32, .static_shared = 0, .stack = 0};

CheckResult holding(const Profile& gpu, const ProgramMemory& memory,
                    const Kernel& kernel = kSmallKernel) {
  return check_launch(gpu, kernel, {.grid = Dim3{}, .block = Dim3{32}, .memory = memory});
}

TEST(ProgramMemory, AnEarlierKernelsStackCountsAgainstALaterLaunch) {
  Profile gpu = h100();
  gpu.free_memory = 8500 * kMiB;
  ProgramMemory memory{.stack = 4648};
  add_allocation(memory, 6643974192);
  EXPECT_EQ(holding(gpu, memory).verdict, Verdict::kOk);

  Kernel deep = kSmallKernel;
  deep.stack = 16416;
  const CheckResult refused = holding(gpu, memory, deep);
  EXPECT_THAT(codes(refused), Contains("global-memory/too-large"));
  EXPECT_EQ(refused.cuda_error, "cudaErrorMemoryAllocation");

  add_launch(memory, deep);
  const CheckResult later = holding(gpu, memory);
  ASSERT_EQ(later.verdict, Verdict::kFails);
  EXPECT_THAT(later.findings[0].why, HasSubstr("a stack of 16416 bytes reserves 3.88 GiB"));
  memory.allocated = *later.findings[0].limit;
  EXPECT_EQ(holding(gpu, memory).verdict, Verdict::kOk);
}

TEST(ProgramMemory, ANeedInsideTheEstimatesIsUnknown) {
  Profile gpu = must(find_model("rtx 3070"));
  gpu.memory_range = Range{7600 * kMiB, 8000 * kMiB};
  EXPECT_EQ(holding(gpu, {.allocated = 7080 * kMiB}).verdict, Verdict::kOk);
  // This would fit the smallest total, but not beside the largest context.
  EXPECT_EQ(holding(gpu, {.allocated = 7400 * kMiB}).verdict, Verdict::kUnknown);
  EXPECT_EQ(holding(gpu, {.allocated = 7900 * kMiB}).verdict, Verdict::kUnknown);
  EXPECT_EQ(holding(gpu, {.allocated = 7960 * kMiB}).verdict, Verdict::kFails);
}

TEST(ProgramMemory, WhatTheProgramMayDoWithoutNeverFailsIt) {
  EXPECT_EQ(holding(h100(), {.allocated = kGiB, .reclaimable = 70 * kGiB}).verdict, Verdict::kOk);
  EXPECT_EQ(holding(h100(), {.allocated = kGiB, .reclaimable = 99 * kGiB}).verdict,
            Verdict::kUnknown);
}

TEST(ProgramMemory, AnArchitectureHoldsOnlyWhatEveryCardDoes) {
  const CheckResult small = holding(any_gpu("8.6"), {.allocated = 64 * kMiB});
  EXPECT_EQ(small.verdict, Verdict::kOk);
  EXPECT_THAT(small.unchecked, Contains(HasSubstr("global memory")));
  EXPECT_EQ(holding(any_gpu("8.6"), {.allocated = 6 * kGiB}).verdict, Verdict::kUnknown);
}

TEST(ProgramMemory, MemoryThatWasNotGivenIsListedAsUnchecked) {
  const Kernel* images[] = {&kSmallKernel};
  Launch launch{.grid = Dim3{}, .block = Dim3{32}};
  EXPECT_THAT(check_images(h100(), images, launch).unchecked, Contains(kAllocationsNotGiven));
  launch.memory.emplace();
  EXPECT_THAT(check_images(h100(), images, launch).unchecked, ::testing::IsEmpty());
}

TEST(ProgramMemory, ModuleGlobalsAloneCanBeTooLarge) {
  Kernel kernel = kSmallKernel;
  kernel.module_globals = 5 * kGiB;
  EXPECT_EQ(check_launch(must(find_model("1050 ti")), kernel, {}).verdict, Verdict::kFails);
  EXPECT_EQ(check_launch(h100(), kernel, {}).verdict, Verdict::kOk);
}

TEST(ProgramMemory, AbsurdAndNegativeSizesAreRefused) {
  const ProgramMemory absurd{kUnbounded, kUnbounded, kUnbounded, kUnbounded,
                             kUnbounded, true,       true};
  EXPECT_EQ(holding(h100(), absurd).verdict, Verdict::kFails);
  EXPECT_EQ(error_of(validate(Launch{.memory = ProgramMemory{.heap = -1}})),
            "memory: heap is negative");
}

}  // namespace
}  // namespace gpuprobe::testing
