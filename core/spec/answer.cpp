#include "core/spec/answer.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/try.hpp"
#include "core/rules/rules.hpp"

namespace gpuprobe {
namespace {

// How many larger values are tried in search of one that meets the constraints.
constexpr Count kFarthestNeighbour = 4096;

FitResult result_for(const Profile& gpu) {
  return {.gpu = gpu.name,
          .compute_capability = gpu.compute_capability,
          .global_memory = gpu.global_memory,
          .notes = gpu.notes};
}

// A need that is within the estimates of the GPU's memory is reported as a note.
const Finding* memory_finding(const CheckResult& result) {
  const auto found = std::ranges::find_if(result.findings, [](const Finding& finding) {
    return is(finding, FindingCode::kGlobalMemoryTooLarge);
  });
  return found == result.findings.end() ? nullptr : &*found;
}

// What stops a parameter from taking its next value. The finding behind that goes to `findings`.
Result<std::string> limit_of(const CompiledSpec& spec, FitTarget& target, std::size_t parameter,
                             Solver& solver, std::vector<Finding>& findings) {
  Point point = target.best.value();
  const Domain& domain = spec.domains()[parameter];
  const Count next = domain.index_of(point[parameter]).value() + 1;
  if (next == domain.size()) return std::string("range");
  for (Count i = next; i < std::min(domain.size(), next + kFarthestNeighbour); ++i) {
    point[parameter] = domain[i];
    GPUPROBE_TRY(solver.spend(spec.steps()));
    if (GPUPROBE_TRY(spec.broken_constraint(point)) != nullptr) continue;
    if (target.bans.covers(point)) return std::string("banned");
    const CheckResult result = target.trial.check(GPUPROBE_TRY(spec.demand_of(point)));
    const Finding* limit = first_error(result);
    if (limit == nullptr) {
      if (FitTarget::doubts_of(result) <= target.doubts) return std::string("objective");
      limit = memory_finding(result);
    }
    if (limit == nullptr) return std::string("unchecked");
    findings.push_back(*limit);
    findings.back().severity = Severity::kNote;
    findings.back().message =
        cat("at ", spec.names()[parameter], '=', domain[i], ", ", limit->message);
    return limit->code;
  }
  return std::string("constraint");
}

// The parameters behind the costs that this GPU has no known limit for.
std::uint64_t unbounded_parameters(const CompiledSpec& spec, const Profile& gpu,
                                   const FitResult& result) {
  const auto bounded = [&](int slot) -> bool {
    if (slot == Demand::kGlobalMemory) return GpuMemory(gpu).available().has_value();
    if (slot == Demand::kDynamicShared && result.opt_in)
      return gpu.shared_per_block_optin.has_value();
    return gpu.shared_per_block && gpu.max_block && gpu.max_grid;
  };
  std::uint64_t parameters = 0;
  for (const Formula& cost : spec.costs()) {
    if (!bounded(cost.slot)) parameters |= cost.expression.uses();
  }
  return parameters;
}

// A parameter with no known limit ends at the top of its range only because the search began there.
// That is no answer, so it is left out.
void leave_out_undecided(const CompiledSpec& spec, const Profile& gpu, FitResult& result) {
  if (result.verdict == Verdict::kOk) return;
  const std::uint64_t unbounded = unbounded_parameters(spec, gpu, result);
  const Formula* shared = spec.cost(Demand::kDynamicShared);
  for (std::size_t i = 0; i < spec.names().size(); ++i) {
    std::string& limit = result.limited_by[spec.names()[i]];
    const bool is_finding = find_code(limit) != nullptr;
    if ((unbounded >> i & 1) == 0 || spec.domains()[i].size() == 1 || is_finding) continue;
    limit = "unchecked";
    result.values.erase(spec.names()[i]);
    result.launch.reset();
    result.other_launches.clear();
    if (shared != nullptr && (shared->expression.uses() >> i & 1) != 0) result.opt_in.reset();
  }
}

// How many limits are broken, and by what factor the worst is.
std::pair<Count, double> distance_of(const CheckResult& result) {
  std::pair<Count, double> distance{0, 0};
  for (const Finding& finding : result.findings) {
    if (finding.severity != Severity::kError) continue;
    const double factor =
        finding.requested && finding.limit > 0
            ? static_cast<double>(finding.requested.value()) / finding.limit.value()
            : HUGE_VAL;
    distance = {distance.first + 1, std::max(distance.second, factor)};
  }
  return distance;
}

}  // namespace

Result<FitResult> answer_with(const CompiledSpec& spec, FitTarget& target, const Point& point,
                              Basis basis) {
  const Demand demand = GPUPROBE_TRY(spec.demand_of(point));
  CheckResult check =
      basis == Basis::kMeasured ? target.trial.check_measured(demand) : target.trial.check(demand);
  FitResult result = result_for(target.trial.gpu());
  result.values = spec.values_of(point);
  result.opt_in = target.trial.launch().opt_in;
  result.basis = basis;
  result.verdict = check.verdict;
  result.unchecked = std::move(check.unchecked);
  if (!spec.launch(0).global_memory) result.unchecked.emplace_back(kAllocationsNotGiven);
  result.launch = target.trial.launch();
  for (std::size_t index = 1; index < spec.kernel_count(); ++index) {
    result.other_launches.push_back(target.trial.launch(index));
  }
  return result;
}

Result<FitResult> answer_with_best(const CompiledSpec& spec, FitTarget& target, Solver& solver) {
  FitResult result = GPUPROBE_TRY(answer_with(spec, target, target.best.value(), Basis::kModel));
  for (std::size_t i = 0; i < spec.names().size(); ++i) {
    result.limited_by[spec.names()[i]] =
        GPUPROBE_TRY(limit_of(spec, target, i, solver, result.findings));
  }
  leave_out_undecided(spec, target.trial.gpu(), result);
  return result;
}

Result<FitResult> answer_with_miss(const CompiledSpec& spec, FitTarget& target,
                                   std::span<const Point> candidates) {
  FitResult result = result_for(target.trial.gpu());
  result.verdict = Verdict::kFails;
  std::optional<CheckResult> nearest;
  for (const Point& point : candidates) {
    CheckResult check = target.trial.check(GPUPROBE_TRY(spec.demand_of(point)));
    if (nearest && distance_of(check) >= distance_of(*nearest)) continue;
    nearest = std::move(check);
    result.nearest = spec.values_of(point);
  }
  const Finding* error = nearest ? first_error(*nearest) : nullptr;
  const std::string limit = error != nullptr ? error->code : nearest ? "banned" : "constraint";
  for (const std::string& name : spec.names()) result.limited_by[name] = limit;
  if (error != nullptr) {
    result.reason = cat("even at ", to_text(result.nearest), ", ", summary_of(*error));
    result.findings = std::move(nearest.value().findings);
  } else {
    result.reason = nearest ? "every set of values that fits is banned"
                            : "no values meet the spec's constraints";
  }
  return result;
}

}  // namespace gpuprobe
