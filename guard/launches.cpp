#include "guard/launches.hpp"

#include <algorithm>
#include <bit>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/check.hpp"
#include "cuda/function.hpp"
#include "guard/failures.hpp"
#include "guard/memory.hpp"
#include "guard/repairs.hpp"

namespace gpuprobe {
namespace {

// So that one kernel with a changing grid leaves room to record the others.
constexpr std::size_t kMostShapesOfKernel = 2'000;

void add_attributes(Guard& guard, const Context& context, Function& function, LaunchShape& shape) {
  const Kernel& kernel = function.kernel->loaded;
  const bool matter = shape.dynamic_shared > 0 || shape.cluster.x > 0 || kernel.cluster;
  if (!matter || function.function == nullptr) return;
  if (function.attributes_set != guard.attributes_set) {
    Launch asks_for_both{.dynamic_shared = 1, .cluster = Dim3{kUnbounded}};
    read_function_state(function.function, context.gpu, kernel, asks_for_both);
    function.opt_in = asks_for_both.opt_in.value_or(-1);
    function.non_portable_cluster = asks_for_both.non_portable_cluster;
    function.attributes_set = guard.attributes_set;
  }
  if (shape.dynamic_shared > 0) shape.opt_in = function.opt_in;
  shape.non_portable_cluster = function.non_portable_cluster;
}

CheckResult judge(const KnownKernel& kernel, const Profile& gpu, const LaunchShape& shape) {
  CheckResult result = check_launch(gpu, kernel.judged, shape.launch(), {.describe = false});
  std::erase_if(result.findings, [](const Finding& f) { return f.severity == Severity::kNote; });
  return result;
}

// Only a pointer that looks wrong is worth the time of the rules.
void check_pointers(Guard& guard, const Context& context, const Function& function,
                    const LaunchCall& launch) {
  KnownKernel& kernel = *function.kernel;
  for (const PointerNeed& need : kernel.loaded.pointers) {
    const std::uint64_t address =
        launch.arguments.address(function.function, need.parameter).value_or(0);
    if (address == 0 || ((address + need.offset) & (need.alignment - 1)) == 0) continue;
    kernel.misaligned_tick = kernel.tick;
    const Pointer pointer{.name = cat("parameter ", need.parameter),
                          .address = static_cast<std::int64_t>(address),
                          .parameter = need.parameter};
    for (Finding& finding :
         check_launch(context.gpu, kernel.loaded, {.pointers = {pointer}}).findings) {
      if (!finding.code.starts_with("alignment/")) continue;
      Report report = kernel.report(std::move(finding));
      report.launch = launch.shape.launch();
      guard.journal.report(std::move(report));
    }
  }
  if (!context.failed_allocation || context.failed_allocation->made_up_for) return;
  if (const auto parameter = launch.arguments.find_null(function.function, kernel.loaded)) {
    kernel.null_tick = kernel.tick;
    kernel.null_parameter = *parameter;
  }
}

// The first launch of a shape is timed, and then ever more rarely.
void time_if_due(Guard& guard, CallState& state, Count earlier_launches) {
  const bool due = std::has_single_bit(static_cast<std::uint64_t>(earlier_launches + 1));
  if (!due || state.launch.graph_node || guard.captures > 0) return;
  if (state.kernel->judged_on->watchdog != true && state.watched->context.gpu.watchdog != true)
    return;
  state.watched->stopwatch.collect(guard.journal);
  state.lap =
      state.watched->stopwatch.start(*state.kernel, state.launch.shape, state.launch.stream);
}

bool foresees_refusal(const CheckResult& verdict) {
  return verdict.verdict == Verdict::kFails && verdict.cuda_error != "cudaSuccess";
}

// Looks again, with the memory that is free now, at a launch that the rules had passed.
CheckResult judge_refusal(const CallState& state, int error) {
  const KnownKernel& kernel = *state.kernel;
  Profile now = state.watched->context.gpu;
  now.free_memory = free_memory();
  CheckResult verdict = judge(kernel, now, state.launch.shape);
  if (!has_error(verdict)) verdict.findings = {kernel.no_image.value_or(refusal_finding(error))};
  verdict.verdict = Verdict::kFails;
  return verdict;
}

// Reports the verdict's findings, and keeps it for the next launch of this shape if that `lasts`.
void settle(Guard& guard, CallState& state, CheckResult verdict, bool lasts) {
  KnownKernel& kernel = *state.kernel;
  const Context& context = state.watched->context;
  const Launch launch = state.launch.shape.launch();
  if (context.stack_limit_set) {
    std::erase_if(verdict.findings, [](const Finding& f) { return f.code == "stack/unbounded"; });
  }
  KnownShape known{.unjudged = verdict.verdict == Verdict::kUnknown,
                   .refused = lasts && foresees_refusal(verdict)};
  guard.journal[kLaunchesUnjudged] += known.unjudged;
  for (const Finding& finding : verdict.findings) {
    Report report = kernel.report(finding);
    report.launch = launch;
    Count& counter = guard.journal.report(std::move(report));
    if (lasts) known.findings.push_back(&counter);
  }
  const std::size_t room = kMostShapesOfKernel * (has_error(verdict) ? 2 : 1);
  if (!guard.journal.has_room_for_launch() || kernel.shapes.size() >= room ||
      (!lasts && kernel.shapes.contains(state.launch.shape))) {
    return;
  }
  if (kernel.number == 0) kernel.number = guard.journal.add_kernel(kernel.loaded);
  if (state.repair) verdict.findings.push_back(*state.repair);
  known.launches =
      &guard.journal.add_launch(kernel.number, {.program = program_invocation_short_name,
                                                .gpu = kernel.judged_on->name,
                                                .launch = launch,
                                                .verdict = verdict.verdict,
                                                .repaired = state.repair.has_value(),
                                                .findings = std::move(verdict.findings)});
  ++*known.launches;
  kernel.shapes.emplace(state.launch.shape, std::move(known));
}

}  // namespace

void before_launch(Guard& guard, const cupti::Call& call, CallState& state,
                   const LaunchCall& launch) {
  state.launch_seen = true;
  state.kernel = nullptr;
  if (const auto& watched = guard.watch(call); watched != state.watched) state.watched = watched;
  if (!state.watched || state.watched->context.faulted) return;
  Context& context = state.watched->context;
  Function& function =
      guard.function(context, launch.handle, launch.graph_node ? nullptr : call.symbol);
  KnownKernel& kernel = *function.kernel;
  state.kernel = &kernel;
  state.launch = launch;
  LaunchShape& shape = state.launch.shape;

  ++guard.journal[kLaunchesSeen];
  state.earlier_tick = std::exchange(kernel.tick, context.launched());
  kernel.stream = launch.stream;
  kernel.in_graph |= launch.graph_node || guard.captures > 0;
  add_attributes(guard, context, function, shape);
  state.repair =
      guard.settings.repair ? repair_launch(guard, context, function, shape) : std::nullopt;
  if (function.function != nullptr) check_pointers(guard, context, function, launch);

  const auto known = kernel.shapes.find(shape);
  if (known == kernel.shapes.end()) {
    state.verdict = judge(kernel, *kernel.judged_on, shape);
    context.largest_stack = std::max(context.largest_stack, kernel.judged.stack.value_or(0));
    return time_if_due(guard, state, 0);
  }
  time_if_due(guard, state, (*known->second.launches)++);
  guard.journal[kLaunchesUnjudged] += known->second.unjudged;
  for (Count* finding : known->second.findings) ++*finding;
}

void after_launch(Guard& guard, const cupti::Call& call, CallState& state) {
  if (state.kernel == nullptr) return;
  KnownKernel& kernel = *state.kernel;
  if (const auto lap = std::exchange(state.lap, {})) {
    state.watched->stopwatch.stop(*lap, state.launch.stream);
  }
  std::optional<CheckResult> verdict = std::exchange(state.verdict, {});
  const bool refused = !call.succeeded() && !is_fault(*call.result);
  const bool foreseen =
      verdict ? foresees_refusal(*verdict) : kernel.shapes.at(state.launch.shape).refused;
  if (refused) {
    state.failure_reported = true;
    kernel.tick = state.earlier_tick;
  }
  // The driver has the last word on its own GPU.
  if (refused && !foreseen) return settle(guard, state, judge_refusal(state, *call.result), false);
  if (!verdict) return;
  if (call.succeeded() && foreseen && kernel.judged_on == &state.watched->context.gpu) {
    verdict = CheckResult{.verdict = Verdict::kUnknown};
  }
  settle(guard, state, *std::move(verdict), true);
}

void opt_in_refused(Guard& guard, const cupti::Call& call, CallState& state, void* handle,
                    Bytes bytes) {
  const auto& watched = guard.watch(call);
  if (!watched) return;
  const KnownKernel& kernel = *guard.function(watched->context, handle, nullptr).kernel;
  const Launch launch{.dynamic_shared = bytes, .opt_in = bytes};
  for (Finding& finding : check_launch(*kernel.judged_on, kernel.judged, launch).findings) {
    if (finding.code != "shared-memory/too-large") continue;
    finding.code = "shared-memory/opt-in-refused";
    finding.severity = Severity::kWarning;
    finding.message = "the program opts into more shared memory than this GPU can give a block";
    guard.journal.report(kernel.report(std::move(finding)));
    state.failure_reported = true;
  }
}

}  // namespace gpuprobe
