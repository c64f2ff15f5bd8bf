#include "core/explain/rule_evidence.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/explain/numbers.hpp"
#include "core/explain/phrase_finder.hpp"
#include "core/kernel/index.hpp"
#include "core/rules/check.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

// The launch and the kernel, as far as the log describes them.
struct Described {
  Launch launch;
  Kernel kernel{.static_shared = 0};
  std::optional<Bytes> shared_limit;
  // The dimensions are beyond doubt those of the launch that failed.
  bool sure = false;
  bool shared_known = false;
  std::string_view line;
};

void read_measure(const SeenSign& seen, Described& described, CauseRanking& ranking) {
  const std::vector<LogNumber> numbers = numbers_in(seen.place.after);
  const Measure measure = seen.sign->measure;
  if (measure == Measure::kNone || numbers.empty() || seen.place.is_warning()) return;
  const std::string_view kind = seen.sign->theory->kind;
  const Count wanted = numbers[0].value;
  if (measure == Measure::kAllocation) {
    if (wanted < kMiB || described.launch.global_memory) return;
    described.launch.global_memory = wanted;
    return ranking.add_detail(kind, size_text(wanted));
  }
  if (numbers.size() < 2 || numbers[1].value == 0 || wanted <= numbers[1].value) return;
  const Count limit = numbers[1].value;
  if (measure == Measure::kDynamicBytes) {
    if (described.shared_limit) return;
    described.launch.dynamic_shared = wanted;
    described.shared_limit = limit;
  }
  if (measure == Measure::kStaticBytes) described.kernel.static_shared = wanted;
  if (measure == Measure::kParameterBytes) described.kernel.parameter_bytes = wanted;
  ranking.add_detail(kind, cat(wanted, measure == Measure::kThreads ? " threads" : " bytes",
                               " against a limit of ", limit));
}

// ptxas says "Used 87 registers"; SYCL says "uses 87 registers per work-item for a total of 1024".
void read_registers(const Log& log, Described& described) {
  std::optional<Registers> registers;
  for (const Place& place : log.mentions) {
    const std::vector<LogNumber> numbers = numbers_in(place.line);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (!numbers[i].rest.starts_with(" registers") || numbers[i].value > 255) continue;
      if (registers.value_or(numbers[i].value) != numbers[i].value) return;
      registers = numbers[i].value;
      if (i + 1 < numbers.size() && numbers[i + 1].rest.starts_with(" work-items")) {
        described.launch.block = Dim3{numbers[i + 1].value};
      }
    }
  }
  described.kernel.registers = registers;
}

Described describe(const Log& log, CauseRanking& ranking) {
  Described described;
  for (const SeenError& seen : log.errors) {
    if (seen.error->moment != Moment::kLaunch) continue;
    const LaunchNumbers numbers = launch_numbers_in(seen.place.around);
    described.launch = {
        .grid = numbers.grid, .block = numbers.block, .dynamic_shared = numbers.shared.value_or(0)};
    described.sure = numbers.unmistakable && !seen.guessed && !seen.place.is_warning();
    described.shared_known = numbers.shared.has_value();
    described.line = seen.place.line;
    break;
  }
  for (const SeenSign& seen : log.signs) read_measure(seen, described, ranking);
  read_registers(log, described);
  // A log does not show the opt-in, so the program gets the benefit of the doubt.
  if (described.launch.dynamic_shared > 0)
    described.launch.opt_in = described.launch.dynamic_shared;
  return described;
}

// Every GPU that may have printed the log. The roomiest comes first, and gives the numbers.
std::vector<Profile> candidate_gpus(const Described& described) {
  std::vector<Profile> gpus;
  for (const Architecture& architecture : architectures()) {
    if (architecture.capability.major >= 3) gpus.push_back(profile_of(architecture));
  }
  const auto other_limit = [&](const Profile& gpu) {
    return gpu.shared_per_block_optin != described.shared_limit;
  };
  if (!std::ranges::all_of(gpus, other_limit)) std::erase_if(gpus, other_limit);
  std::ranges::stable_sort(gpus, std::greater{}, &Profile::shared_per_block_optin);
  return gpus;
}

// The findings that all of the GPUs share.
template <class Check>
std::vector<Finding> on_every(std::span<const Profile> gpus, Check check) {
  std::vector<Finding> findings = check(gpus[0]).findings;
  for (std::size_t i = 1; i < gpus.size() && !findings.empty(); ++i) {
    const std::vector<Finding> others = check(gpus[i]).findings;
    std::erase_if(findings, [&](const Finding& finding) {
      return std::ranges::find(others, finding.code, &Finding::code) == others.end();
    });
  }
  std::erase_if(findings, [](const Finding& f) { return f.severity == Severity::kNote; });
  return findings;
}

void weigh_launch(const Described& described, std::span<const Profile> gpus, CauseRanking& ranking,
                  std::vector<std::string>& notes) {
  const Launch& launch = described.launch;
  const auto check = [&](const Profile& gpu) {
    return check_launch(gpu, described.kernel, launch);
  };
  const std::vector<Finding> findings = on_every(gpus, check);
  const auto broken = [&](std::string_view kind) {
    return std::ranges::find(findings, kind, kind_of) != findings.end();
  };
  for (const Finding& finding : findings) {
    if (!ranking.has(kind_of(finding))) continue;
    const bool dimensions = is(finding, FindingKind::kGrid) || is(finding, FindingKind::kBlock) ||
                            is(finding, FindingCode::kSharedTooLarge);
    ranking.support(finding, described.sure && dimensions ? kDecisive : kStrong, described.line);
  }
  if (!described.sure) return;
  const auto rule_out = [&](std::string_view kind, const std::string& what) {
    if (broken(kind) || !ranking.has(kind)) return;
    ranking.doubt(kind);
    notes.push_back(cat(what, " is within the GPU's limits"));
  };
  if (launch.grid) rule_out("grid", cat("the ", to_text(*launch.grid), " grid"));
  if (launch.block) rule_out("block", cat("the ", to_text(*launch.block), " block"));
  if (launch.dynamic_shared >=
      default_dynamic_shared(gpus[0], described.kernel).value_or(kUnbounded)) {
    ranking.support(theory::kSharedOptIn, kStrong, described.line);
  } else if (described.shared_known && launch.dynamic_shared == 0) {
    rule_out("shared-memory", "a launch with no dynamic shared memory");
  }
}

bool is_named(const Log& log, const Kernel& kernel) {
  constexpr std::size_t kShortestTelling = 4;
  const auto names = [&](const auto& seen) {
    return std::ranges::any_of(std::array{std::string_view(kernel.name), short_name(kernel)},
                               [&](std::string_view name) {
                                 return name.size() >= kShortestTelling &&
                                        seen.place.around.find(name) != std::string_view::npos;
                               });
  };
  return std::ranges::any_of(log.errors, names) || std::ranges::any_of(log.signs, names);
}

// Unless the log names a kernel, any of them may be the one, so none of this decides.
void weigh_kernels(const RuleEvidence& evidence, const Described& described,
                   std::span<const Profile> gpus, CauseRanking& ranking) {
  const KernelIndex index(evidence.kernels);
  std::vector<const KernelIndex::Group*> suspects;
  for (const KernelIndex::Group& group : index.groups()) {
    if (is_named(evidence.log, *group[0])) suspects.push_back(&group);
  }
  if (suspects.empty()) {
    for (const KernelIndex::Group& group : index.groups()) suspects.push_back(&group);
  }
  // With no block in the log, the largest shows which kernels their registers limit.
  Launch launch = described.launch;
  launch.global_memory.reset();
  const bool assumed = !launch.block && ranking.has("registers");
  if (assumed) launch.block = Dim3{kMaxThreadsPerBlock};
  for (const KernelIndex::Group* group : suspects) {
    const Kernel& first = *group->front();
    const auto check = [&](const Profile& gpu) {
      return evidence.gpus.empty() ? check_launch(gpu, first, launch)
                                   : check_images(gpu, *group, launch);
    };
    for (Finding& finding : on_every(evidence.gpus.empty() ? gpus.first(1) : gpus, check)) {
      if (!ranking.has(kind_of(finding)) || (assumed && is(finding, FindingKind::kBlock))) continue;
      finding.message = cat(short_name(first), ": ", finding.message);
      ranking.support(finding, kStrong, "");
    }
  }
}

}  // namespace

void RuleEvidence::weigh(CauseRanking& ranking, std::vector<std::string>& notes) const {
  const Described described = describe(log, ranking);
  const std::vector<Profile> guessed =
      gpus.empty() ? candidate_gpus(described) : std::vector<Profile>{};
  const std::span<const Profile> judged = gpus.empty() ? guessed : gpus;
  weigh_launch(described, judged, ranking, notes);
  weigh_kernels(*this, described, judged, ranking);
}

}  // namespace gpuprobe
