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
struct LoggedLaunch {
  Launch launch;
  Kernel kernel{.static_shared = 0};
  std::optional<Bytes> shared_limit;
  // The dimensions are beyond doubt those of the launch that failed.
  bool sure = false;
  bool shared_known = false;
  // The size is from a framework that makes the opt-in itself, and says that this size failed.
  bool program_opts_in = false;
  std::string_view line;
};

void read_allocation(const SeenSymptom& seen, LoggedLaunch& logged, CauseRanking& ranking) {
  const std::vector<Count> figures = figures_in(seen.place.after);
  if (figures.empty() || figures[0] < kMiB || logged.launch.global_memory) return;
  logged.launch.global_memory = figures[0];
  ranking.add_detail(FindingKind::kGlobalMemory, size_text(figures[0]));
}

void read_dynamic_shared(const SeenSymptom& seen, LoggedLaunch& logged, CauseRanking& ranking) {
  // No GPU has a lower limit, so a smaller number is something else.
  constexpr Bytes kLeastLimit = 16 * kKiB;
  std::vector<Count> figures = figures_in(seen.place.after);
  std::erase_if(figures, [](Count figure) { return figure < kLeastLimit; });
  if (figures.empty() || logged.program_opts_in) return;
  if (figures.size() > 1 && figures[0] <= figures[1]) {
    if (seen.symptom->strength != Strength::kPoints) return;
    return ranking.add_detail(FindingKind::kSharedMemory,
                              cat(figures[0], " bytes are within the limit of ", figures[1],
                                  ", but the kernel's static shared memory counts too"));
  }
  // Of the messages that give one figure, only a refused opt-in surely gives the request.
  if (figures.size() == 1 && seen.symptom->strength != Strength::kPoints) return;
  if (figures.size() > 1) {
    ranking.add_detail(FindingKind::kSharedMemory,
                       cat(figures[0], " bytes against a limit of ", figures[1]));
  }
  if (seen.place.is_warning()) return;
  logged.launch.dynamic_shared = figures[0];
  logged.program_opts_in = true;
  logged.line = seen.place.line;
  if (figures.size() > 1) logged.shared_limit = figures[1];
}

void read_figures(const SeenSymptom& seen, LoggedLaunch& logged, CauseRanking& ranking) {
  const Figures meaning = seen.symptom->figures;
  if (meaning == Figures::kDynamicBytes) return read_dynamic_shared(seen, logged, ranking);
  if (meaning == Figures::kNone || meaning == Figures::kCapabilities || seen.place.is_warning())
    return;
  if (meaning == Figures::kAllocation) return read_allocation(seen, logged, ranking);
  const std::vector<Count> figures = figures_in(seen.place.after);
  if (figures.size() < 2 || figures[1] == 0 || figures[0] <= figures[1]) return;
  if (meaning == Figures::kStaticBytes) logged.kernel.static_shared = figures[0];
  if (meaning == Figures::kParameterBytes) logged.kernel.parameter_bytes = figures[0];
  ranking.add_detail(seen.symptom->diagnosis->kind,
                     cat(figures[0], meaning == Figures::kThreads ? " threads" : " bytes",
                         " against a limit of ", figures[1]));
}

// ptxas says "Used 87 registers"; SYCL says "uses 87 registers per work-item for a total of 1024".
void read_registers(const Log& log, LoggedLaunch& logged) {
  std::optional<Registers> registers;
  for (const Place& place : log.gpu_mentions) {
    const std::vector<LogNumber> numbers = numbers_in(place.line);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (!numbers[i].rest.starts_with(" registers") || numbers[i].value > 255) continue;
      if (registers.value_or(numbers[i].value) != numbers[i].value) return;
      registers = numbers[i].value;
      if (i + 1 < numbers.size() && numbers[i + 1].rest.starts_with(" work-items")) {
        logged.launch.block = Dim3{numbers[i + 1].value};
      }
    }
  }
  logged.kernel.registers = registers;
}

LoggedLaunch launch_in(const Log& log, CauseRanking& ranking) {
  LoggedLaunch logged;
  for (const SeenError& seen : log.errors) {
    if (seen.error->moment != Moment::kLaunch) continue;
    const LaunchNumbers numbers = launch_numbers_in(seen.place.around);
    logged.launch = {
        .grid = numbers.grid, .block = numbers.block, .dynamic_shared = numbers.shared.value_or(0)};
    logged.sure = numbers.unmistakable && !seen.guessed && !seen.place.is_warning();
    logged.shared_known = numbers.shared.has_value();
    logged.line = seen.place.line;
    break;
  }
  for (const SeenSymptom& seen : log.symptoms) read_figures(seen, logged, ranking);
  read_registers(log, logged);
  // A log does not show the opt-in, so the program gets the benefit of the doubt.
  if (logged.launch.dynamic_shared > 0) logged.launch.opt_in = logged.launch.dynamic_shared;
  return logged;
}

// Every GPU that may have printed the log. The one with the most shared memory comes first,
// and findings quote its limits.
std::vector<Profile> candidate_gpus(const LoggedLaunch& logged) {
  std::vector<Profile> gpus;
  for (const Architecture& architecture : architectures()) {
    if (architecture.capability.major >= 3) gpus.push_back(profile_of(architecture));
  }
  const auto other_limit = [&](const Profile& gpu) {
    return gpu.shared_per_block_optin != logged.shared_limit;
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

bool has_kind_of(const CauseRanking& ranking, const Finding& finding) {
  const std::optional<FindingKind> kind = find_kind(finding.code);
  return kind && ranking.has(*kind);
}

void weigh_launch(const LoggedLaunch& logged, std::span<const Profile> gpus, CauseRanking& ranking,
                  std::vector<std::string>& notes) {
  const Launch& launch = logged.launch;
  const auto check = [&](const Profile& gpu) { return check_launch(gpu, logged.kernel, launch); };
  std::vector<Finding> findings = on_every(gpus, check);
  for (Finding& finding : findings) {
    if (!has_kind_of(ranking, finding)) continue;
    const bool too_large = is(finding, FindingCode::kSharedTooLarge);
    const bool dimensions =
        too_large || is(finding, FindingKind::kGrid) || is(finding, FindingKind::kBlock);
    const bool said_so = too_large && logged.program_opts_in;
    if (said_so) finding.fix = cat("use at most ", finding.limit.value_or(0), " bytes");
    ranking.support(finding, said_so || (logged.sure && dimensions) ? kDecisive : kStrong,
                    logged.line);
  }
  if (!logged.sure) return;
  const auto rule_out = [&](FindingKind kind, const std::string& what) {
    const auto is_of_kind = [&](const Finding& finding) { return is(finding, kind); };
    if (std::ranges::any_of(findings, is_of_kind) || !ranking.has(kind)) return;
    ranking.doubt(kind);
    notes.push_back(cat(what, " is within the GPU's limits"));
  };
  if (launch.grid) rule_out(FindingKind::kGrid, cat("the ", to_text(*launch.grid), " grid"));
  if (launch.block) rule_out(FindingKind::kBlock, cat("the ", to_text(*launch.block), " block"));
  if (launch.dynamic_shared >=
      default_dynamic_shared(gpus[0], logged.kernel).value_or(kUnbounded)) {
    ranking.support(diagnosis::kSharedOptIn, kStrong, logged.line);
  } else if (logged.shared_known && launch.dynamic_shared == 0) {
    rule_out(FindingKind::kSharedMemory, "a launch with no dynamic shared memory");
  }
}

bool is_named(const Log& log, const Kernel& kernel) {
  constexpr std::size_t kShortestName = 4;
  const auto names = [&](const auto& seen) {
    return std::ranges::any_of(std::array{std::string_view(kernel.name), short_name(kernel)},
                               [&](std::string_view name) {
                                 return name.size() >= kShortestName &&
                                        seen.place.around.find(name) != std::string_view::npos;
                               });
  };
  return std::ranges::any_of(log.errors, names) || std::ranges::any_of(log.symptoms, names);
}

// Unless the log names a kernel, any of them may be the one, so none of this decides.
void weigh_kernels(const RuleEvidence& evidence, const LoggedLaunch& logged,
                   std::span<const Profile> gpus, CauseRanking& ranking) {
  const KernelIndex index(evidence.kernels);
  std::vector<const KernelIndex::Group*> suspects;
  for (const KernelIndex::Group& group : index.groups()) {
    if (is_named(evidence.log, *group[0])) suspects.push_back(&group);
  }
  if (suspects.empty()) {
    for (const KernelIndex::Group& group : index.groups()) suspects.push_back(&group);
  }
  // With no block in the log, the largest block shows which kernels are limited by their registers.
  Launch launch = logged.launch;
  launch.global_memory.reset();
  const bool assumed = !launch.block && ranking.has(FindingKind::kRegisters);
  if (assumed) launch.block = Dim3{kMaxThreadsPerBlock};
  for (const KernelIndex::Group* group : suspects) {
    const Kernel& first = *group->front();
    const auto check = [&](const Profile& gpu) {
      return evidence.gpus.empty() ? check_launch(gpu, first, launch)
                                   : check_images(gpu, *group, launch);
    };
    for (Finding& finding : on_every(evidence.gpus.empty() ? gpus.first(1) : gpus, check)) {
      if (!has_kind_of(ranking, finding) || (assumed && is(finding, FindingKind::kBlock))) continue;
      finding.message = cat(short_name(first), ": ", finding.message);
      ranking.support(finding, kStrong, "");
    }
  }
}

}  // namespace

void RuleEvidence::weigh(CauseRanking& ranking, std::vector<std::string>& notes) const {
  const LoggedLaunch logged = launch_in(log, ranking);
  const std::vector<Profile> guessed =
      gpus.empty() ? candidate_gpus(logged) : std::vector<Profile>{};
  const std::span<const Profile> judged = gpus.empty() ? guessed : gpus;
  weigh_launch(logged, judged, ranking, notes);
  weigh_kernels(*this, logged, judged, ranking);
}

}  // namespace gpuprobe
