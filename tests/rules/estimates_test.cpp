#include <gmock/gmock.h>

#include <random>
#include <set>

#include "core/base/numbers.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/device/ranges.hpp"
#include "core/kernel/toolkit.hpp"
#include "core/rules/check.hpp"
#include "io/json.hpp"
#include "io/pasted.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {
namespace {

using enum Verdict;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

const Kernel kLightKernel{.registers = 32, .static_shared = 0, .stack = 0};

Profile named_card(std::string_view name) { return must(find_model(name)); }

Verdict allocating(const Profile& gpu, Bytes bytes) {
  const Launch launch{.grid = Dim3{}, .block = Dim3{32}, .global_memory = bytes};
  return check_launch(gpu, kLightKernel, launch).verdict;
}

Verdict cooperating(const Profile& gpu, Count blocks) {
  const Launch launch{.grid = Dim3{blocks}, .block = Dim3{256}, .cooperative = true};
  return check_launch(gpu, kLightKernel, launch).verdict;
}

TEST(Estimates, MemoryDecidesOnlyOutsideItsRange) {
  const Profile a6000 = named_card("rtx a6000");
  EXPECT_EQ(allocating(a6000, 43 * kGiB), kOk);
  EXPECT_EQ(allocating(a6000, 47 * kGiB), kUnknown);
  EXPECT_EQ(allocating(a6000, 48 * kGiB), kFails);
  EXPECT_NE(allocating(named_card("t4"), 14 * kGiB), kFails);
  EXPECT_NE(allocating(named_card("3090 ti"), 22 * kGiB), kFails);
  EXPECT_EQ(allocating(named_card("3060"), 10 * kGiB), kUnknown);
  EXPECT_EQ(allocating(named_card("3060 12gb"), 10 * kGiB), kOk);
  EXPECT_EQ(allocating(named_card("3060 8gb"), 10 * kGiB), kFails);
  EXPECT_EQ(allocating(must(read_pasted("NVIDIA RTX A6000, 49140 MiB")).at(0), 44 * kGiB), kOk);
  EXPECT_EQ(allocating(named_card("a100 1g.5gb"), 30 * kGiB), kFails);
}

TEST(Estimates, AnIntegratedGpuSharesItsMemoryWithTheSystem) {
  EXPECT_EQ(allocating(named_card("dgx spark"), 100 * kGiB), kOk);
  EXPECT_EQ(allocating(named_card("dgx spark"), 119 * kGiB), kUnknown);
  EXPECT_EQ(allocating(named_card("jetson nano 2gb"), 1400 * kMiB), kUnknown);
  EXPECT_EQ(allocating(named_card("jetson nano 2gb"), 2 * kGiB), kFails);
}

// Each multiprocessor holds six of these blocks, and a power mode may leave four of the eight on.
TEST(Estimates, MultiprocessorsDecideOnlyOutsideTheirRange) {
  const Profile orin = named_card("jetson orin nx 16gb");
  EXPECT_EQ(cooperating(orin, 24), kOk);
  EXPECT_EQ(cooperating(orin, 25), kUnknown);
  EXPECT_EQ(cooperating(orin, 48), kUnknown);
  EXPECT_EQ(cooperating(orin, 49), kFails);
}

CheckResult loading(Profile gpu, std::string_view driver, const Kernel& kernel) {
  EXPECT_TRUE(driver.empty() || set_driver(gpu, driver));
  const Kernel* images[] = {&kernel};
  return check_images(gpu, images, {});
}

Kernel cubin_from(Count toolkit, std::string arch) {
  return {.arch = std::move(arch),
          .registers = 32,
          .static_shared = 0,
          .stack = 0,
          .image = ImageKind::kCubin,
          .toolkit = toolkit};
}

TEST(Estimates, AListingsDriverIsBelievedAndAnUnknownOneIsUnchecked) {
  const Profile listed =
      must(read_pasted("name, driver_version\nNVIDIA GeForce RTX 3060, 535.104.05")).at(0);
  EXPECT_EQ(loading(listed, "", cubin_from(13000, "sm_86")).verdict, kFails);
  EXPECT_EQ(loading(listed, "", cubin_from(12040, "sm_86")).verdict, kOk);
  const CheckResult unknown = loading(named_card("3090"), "", cubin_from(13000, "sm_86"));
  EXPECT_EQ(unknown.verdict, kOk);
  EXPECT_THAT(unknown.unchecked, Contains(HasSubstr("driver 580 or newer")));
  // Every driver that knows this card runs CUDA 12.
  EXPECT_THAT(loading(named_card("5090"), "", cubin_from(12080, "sm_120")).unchecked,
              Not(Contains(HasSubstr("driver"))));
}

TEST(Estimates, OldJetsonsEndAtCuda10) {
  EXPECT_EQ(loading(named_card("jetson nano"), "", cubin_from(12040, "sm_53")).verdict, kFails);
  EXPECT_EQ(loading(named_card("jetson tx2"), "", cubin_from(11000, "sm_62")).verdict, kFails);
  EXPECT_EQ(loading(named_card("jetson tx2"), "", cubin_from(10020, "sm_62")).verdict, kOk);
}

TEST(Estimates, ADriverMustKnowTheCard) {
  const CheckResult result = loading(named_card("5090"), "470", kLightKernel);
  EXPECT_EQ(result.verdict, kFails);
  EXPECT_THAT(result.findings.back().fix, HasSubstr("driver 570 or newer"));
  EXPECT_EQ(loading(named_card("5090"), "570.86", kLightKernel).verdict, kOk);
}

TEST(Estimates, ADriverBeyondTheTableRunsAtLeastWhatTheLastInItDoes) {
  Kernel ptx{.arch = "compute_90", .image = ImageKind::kPtx, .ptx_version = 95};
  EXPECT_EQ(loading(named_card("h200"), "615", ptx).verdict, kFails);
  EXPECT_EQ(loading(named_card("h200"), "999", ptx).verdict, kUnknown);
  ptx.ptx_version = 94;
  EXPECT_EQ(loading(named_card("h200"), "999", ptx).verdict, kOk);
}

struct RandomQuestion {
  explicit RandomQuestion(unsigned seed) : random(seed) {
    gpu = catalog()[random() % catalog().size()];
    const Count cuda = one_of({10020, 11040, 12000, 12040, 13000, 13000});
    // A card that is in use has a driver that knows it.
    if (random() % 2 == 0 && !first_driver_after(cuda, gpu.compute_capability.value()))
      gpu.cuda_version = cuda;
    kernel = {.registers = one_of({16, 32, 64, 128, 255}),
              .static_shared = rarely({1024, 40000}, 0),
              .stack = rarely({2048, 16416, 200000}, 0),
              .parameter_bytes = rarely({8000}, 16)};
    if (random() % 2 == 0) {
      const bool ptx = random() % 2 == 0;
      kernel.image = ptx ? ImageKind::kPtx : ImageKind::kCubin;
      kernel.arch = cat(ptx ? "compute_" : "sm_", rarely({61, 86}, gpu.compute_capability->sm()));
      kernel.toolkit = one_of({10020, 11080, 12040, 13000});
      if (ptx) kernel.ptx_version = one_of({65, 78, 84, 90});
    }
    const Range memory = memory_of(gpu).value();
    launch = {.grid = Dim3{one_of({8, 64, 512, 1024}), rarely({70000}, 1)},
              .block = Dim3{one_of({32, 128, 256, 1024}), 1, rarely({2, 65}, 1)},
              .dynamic_shared = rarely({40000, 60000, 100000, 200000}, 0),
              .cooperative = random() % 4 == 0};
    if (random() % 2 == 0) launch.opt_in = launch.dynamic_shared;
    if (random() % 8 == 0) launch.cluster = Dim3{one_of({2, 8, 16})};
    launch.non_portable_cluster = random() % 2 == 0;
    if (random() % 2 == 0) launch.global_memory = memory.high / 100 * between({70, 105});
  }

  Count one_of(std::initializer_list<Count> values) {
    return values.begin()[random() % values.size()];
  }
  Count rarely(std::initializer_list<Count> values, Count usual) {
    return random() % 5 == 0 ? one_of(values) : usual;
  }
  Count between(Range range) {
    return range.low + static_cast<Count>(random() % (range.high - range.low + 1));
  }

  CheckResult on(const Profile& card) const {
    const Kernel* images[] = {&kernel};
    return check_images(card, images, launch);
  }
  std::string text() const {
    return cat(gpu.name, " with CUDA ", gpu.cuda_version.value_or(0), '\n',
               to_json(kernel, JsonStyle::kBrief), '\n', to_json(launch, JsonStyle::kBrief));
  }

  std::mt19937_64 random;
  Profile gpu;
  Kernel kernel;
  Launch launch;
};

// The card without each of its facts in turn.
std::vector<std::pair<std::string_view, Profile>> with_one_fact_less(const Profile& gpu) {
  std::vector<std::pair<std::string_view, Profile>> cards;
  for (const Fact& fact : facts()) {
    Profile& card = cards.emplace_back(fact.name, gpu).second;
    std::visit([&](auto member) { (card.*member).reset(); }, fact.member);
    if (!card.global_memory) card.memory_range.reset();
    if (!card.multiprocessors) card.multiprocessor_range.reset();
  }
  cards.emplace_back("cuda_version", gpu).second.cuda_version.reset();
  return cards;
}

TEST(Estimates, TakingAFactAwayKeepsTheVerdictOrMakesItUnknownOrListsTheFactAsUnchecked) {
  std::map<Verdict, Count> seen;
  std::set<std::string_view> reported;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    const RandomQuestion question(seed);
    const CheckResult whole = question.on(question.gpu);
    ++seen[whole.verdict];
    for (const auto& [fact, card] : with_one_fact_less(question.gpu)) {
      const CheckResult less = question.on(card);
      const bool lists_more = std::ranges::any_of(less.unchecked, [&](const std::string& what) {
        return std::ranges::count(whole.unchecked, what) == 0;
      });
      // Knowing less never makes a launch fail.
      const bool sound = less.verdict == whole.verdict || less.verdict == kUnknown ||
                         (less.verdict == kOk && lists_more);
      EXPECT_TRUE(sound || !reported.insert(fact).second)
          << "without " << fact << ", " << name_of(whole.verdict) << " became "
          << name_of(less.verdict) << " on " << question.text();
    }
  }
  for (const Verdict verdict : {kOk, kFails, kUnknown}) EXPECT_GE(seen[verdict], 50);
}

TEST(Estimates, AVerdictOnARangeHoldsForEveryCardInsideIt) {
  for (unsigned seed = 0; seed < 4000; ++seed) {
    RandomQuestion question(seed);
    const Verdict verdict = question.on(question.gpu).verdict;
    if (verdict == kUnknown) continue;
    Profile real = question.gpu;
    real.source = Source::kProbed;
    real.global_memory = question.between(std::exchange(real.memory_range, std::nullopt).value());
    real.multiprocessors = question.between(multiprocessors_of(real).value());
    real.multiprocessor_range.reset();
    ASSERT_EQ(question.on(real).verdict, verdict) << question.text();
  }
}

}  // namespace
}  // namespace gpuprobe::testing
