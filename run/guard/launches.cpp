#include "run/guard/launches.hpp"

#include <algorithm>
#include <bit>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/check.hpp"
#include "cuda/function.hpp"
#include "run/guard/failures.hpp"
#include "run/guard/memory.hpp"
#include "run/guard/repairs.hpp"

namespace gpuprobe {
namespace {

// So that one kernel with a changing grid leaves room to record the others.
constexpr std::size_t kMostShapesOfKernel = 2'000;

void add_attributes(Guard& guard, const Context& context, Function& function, LaunchShape& shape) {
  const Kernel& kernel = function.kernel->loaded;
  if (!function.kernel->depends_on_attributes(shape) || function.function == nullptr) return;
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

// A program that gets through many launches after a failed allocation has coped with it.
bool expects_null(const Context& context) {
  constexpr Tick kLaunchesWatched = 10'000;
  const std::optional<FailedAllocation>& failed = context.failed_allocation;
  return failed && !failed->made_up_for && context.now() < failed->tick + kLaunchesWatched;
}

bool has_watchdog(const Context& context) {
  return context.gpu.watchdog == true || (context.as && context.as->watchdog == true);
}

// Only a pointer that looks wrong is worth the time of the rules.
void check_pointers(Guard& guard, const Context& context, const Function& function,
                    const LaunchCall& launch) {
  KnownKernel& kernel = *function.kernel;
  for (const PointerNeed& need : kernel.loaded.pointers) {
    const auto address = launch.arguments.misaligned(function.function, need);
    if (!address) continue;
    kernel.misaligned_tick = kernel.tick;
    const Pointer pointer{.name = cat("parameter ", need.parameter),
                          .address = static_cast<std::int64_t>(*address),
                          .parameter = need.parameter};
    for (Finding& finding :
         check_launch(context.gpu, kernel.loaded, {.pointers = {pointer}}).findings) {
      if (!finding.code.starts_with("alignment/")) continue;
      Report report = kernel.report(std::move(finding));
      report.launch = launch.shape.launch();
      guard.journal.report(std::move(report));
    }
  }
  if (!expects_null(context)) return;
  if (const auto parameter = launch.arguments.find_null(function.function, kernel.loaded)) {
    kernel.null_tick = kernel.tick;
    kernel.null_parameter = *parameter;
  }
}

// The first launch of a shape is timed, and then ever more rarely. Repeats lets those through.
void time_if_due(Guard& guard, CallState& state, Count earlier_launches) {
  const bool due = std::has_single_bit(static_cast<std::uint64_t>(earlier_launches + 1));
  if (!due || state.launch.graph_node || guard.captures > 0) return;
  if (!has_watchdog(state.watched->context)) return;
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
  const bool no_image = error == CUDA_ERROR_NO_BINARY_FOR_GPU && kernel.no_image;
  if (!has_error(verdict))
    verdict.findings = {no_image ? *kernel.no_image : refusal_finding(error)};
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
  if (state.counted || !guard.journal.has_room_for_launch() || kernel.shapes.size() >= room) return;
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
  --guard.journal[kLaunchesUnrecorded];
  kernel.shapes.emplace(state.launch.shape, std::move(known));
}

const char* name_of(const cupti::Call& call, const CallState& state, const LaunchCall& launch) {
  if (launch.graph_node) return nullptr;
  const bool unloadable = launch.handle == nullptr && call.site == cupti::kExit &&
                          *call.result == CUDA_ERROR_NO_BINARY_FOR_GPU && !state.unloadable.empty();
  return unloadable ? state.unloadable.c_str() : call.symbol;
}

void count_again(Guard& guard, CallState& state, const LaunchCall& launch,
                 const KnownShape& known) {
  Context& context = state.watched->context;
  time_if_due(guard, state, add_to(*known.launches));
  guard.journal[kLaunchesUnjudged] += known.unjudged;
  for (Count* finding : known.findings) ++*finding;

  const bool plain =
      known.findings.empty() && !known.unjudged && launch.handle != nullptr && !launch.graph_node;
  if (plain && guard.captures == 0 && !expects_null(context)) {
    state.repeats.remember(launch, context, *state.kernel, *known.launches);
  }
}

}  // namespace

void before_launch(Guard& guard, const cupti::Call& call, CallState& state,
                   const LaunchCall& launch) {
  state.kernel = nullptr;
  if (const auto& watched = guard.watch(call); watched != state.watched) state.watched = watched;
  if (!state.watched || state.watched->context.faulted) return;
  Context& context = state.watched->context;
  Function& function = guard.function(context, launch.handle, name_of(call, state, launch));
  KnownKernel& kernel = *function.kernel;
  state.kernel = &kernel;
  state.launch = launch;
  LaunchShape& shape = state.launch.shape;

  state.earlier_tick = kernel.tick;
  context.launched(kernel, launch.stream);
  kernel.in_graph |= launch.graph_node || guard.captures > 0;
  add_attributes(guard, context, function, shape);
  state.repair =
      guard.settings.repair ? repair_launch(guard, context, function, shape) : std::nullopt;
  if (function.function != nullptr) check_pointers(guard, context, function, launch);

  const auto known = kernel.shapes.find(shape);
  state.counted = known != kernel.shapes.end();
  if (state.counted) return count_again(guard, state, launch, known->second);
  // Until it is recorded, so that the total holds even if the call never returns.
  ++guard.journal[kLaunchesUnrecorded];
  state.verdict = judge(kernel, *kernel.judged_on, shape);
  context.largest_stack = std::max(context.largest_stack, kernel.judged.stack.value_or(0));
  time_if_due(guard, state, 0);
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
