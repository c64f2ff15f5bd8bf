#include "run/guard/launches.hpp"

#include <algorithm>
#include <bit>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/rules/adaptation.hpp"
#include "core/rules/check.hpp"
#include "core/rules/codes.hpp"
#include "core/rules/rules.hpp"
#include "cuda/function.hpp"
#include "run/guard/driver_thread.hpp"
#include "run/guard/failures.hpp"
#include "run/guard/memory.hpp"
#include "run/guard/other_card.hpp"
#include "run/guard/repairs.hpp"
#include "run/ledger/opt_in.hpp"

namespace gpuprobe {
namespace {

// So that one kernel with a changing grid leaves room to record the others.
constexpr std::size_t kMostShapesOfKernel = 2'000;

// Fills in the opt-ins from the calls that set them. Returns false if the driver should be asked:
// when the guard has not seen every such call, or before it blames a launch for a missing one.
bool add_seen_opt_ins(Guard& guard, const Context& context, const Function& function,
                      LaunchShape& shape) {
  const KernelAttributes* attributes = guard.attributes_of(function.handle);
  if (attributes == nullptr) return false;
  const auto value = [&](CUfunction_attribute attribute) {
    return attributes->get(static_cast<CUdevice>(context.gpu.index.value_or(0)), context.id,
                           attribute);
  };
  const Kernel& kernel = function.kernel->loaded;
  shape.opt_in = value(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES).value_or(-1);
  shape.non_portable_cluster = value(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) > 0;
  const Bytes allowed =
      shape.opt_in >= 0 ? shape.opt_in : default_dynamic_shared(context.gpu, kernel).value_or(0);
  const Count cluster = std::max(volume(shape.cluster), volume(kernel.cluster.value_or(Dim3{})));
  return shape.dynamic_shared <= allowed &&
         (cluster <= kPortableClusterSize || shape.non_portable_cluster);
}

void add_drivers_opt_ins(const Guard& guard, const Context& context, Function& function,
                         LaunchShape& shape) {
  if (function.attributes_set != guard.attributes_set) {
    const auto read = [handle = function.handle, gpu = context.gpu,
                       kernel = function.kernel->loaded] {
      Launch needs_both{.dynamic_shared = 1, .cluster = Dim3{kUnbounded}};
      if (const auto loaded = function_of(handle))
        read_function_state(*loaded, gpu, kernel, needs_both);
      return needs_both;
    };
    const std::optional<Launch> state = ask_driver(context.handle, read);
    if (!state) return;
    function.opt_in = state->opt_in.value_or(-1);
    function.non_portable_cluster = state->non_portable_cluster;
    function.attributes_set = guard.attributes_set;
  }
  shape.opt_in = function.opt_in;
  shape.non_portable_cluster = function.non_portable_cluster;
}

void add_opt_ins(Guard& guard, const Context& context, Function& function, LaunchShape& shape) {
  if (!function.kernel->depends_on_attributes(shape) || function.handle == nullptr) return;
  LaunchShape own = shape;
  if (!add_seen_opt_ins(guard, context, function, own)) {
    add_drivers_opt_ins(guard, context, function, own);
  }
  if (!shape.has_shared_mode && own.dynamic_shared > 0) shape.opt_in = own.opt_in;
  if (!shape.has_cluster_mode) shape.non_portable_cluster = own.non_portable_cluster;
}

CheckResult judge_launch(const Profile& gpu, const Kernel& kernel, const Launch& launch) {
  CheckResult result = check_launch(gpu, kernel, launch, {.describe = false});
  std::erase_if(result.findings, [](const Finding& f) { return f.severity == Severity::kNote; });
  return result;
}

bool foresees_refusal(const CheckResult& verdict) {
  return verdict.verdict == Verdict::kFails && verdict.cuda_error != "cudaSuccess";
}

// The verdict for the GPU that the kernel is judged on, which under --as is the other card.
CheckResult judge_new_shape(Guard& guard, const Context& context, const KnownKernel& kernel,
                            const LaunchShape& shape) {
  Launch launch = shape.launch();
  if (kernel.judged_on != &context.gpu) {
    launch.seen_on = seen_on(guard, context, kernel, shape);
    for (const Adaptation evidence : launch.seen_on->adapted) {
      report_undecided(guard, context.gpu, evidence);
    }
  }
  return judge_launch(*kernel.judged_on, kernel.judged, launch);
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

ParameterLayout parameters_of(const Context& context, const Function& function) {
  auto& known = function.kernel->parameters;
  if (!known) {
    known = ask_driver(context.handle, [handle = function.handle] {
      const Result<CUfunction> loaded = function_of(handle);
      return loaded ? read_parameter_layout(*loaded) : std::vector<ParameterPlace>{};
    });
  }
  return known ? ParameterLayout(*known) : ParameterLayout{};
}

// The rules are applied only to a pointer that looks wrong, since they are slow beside a launch.
void check_pointers(Guard& guard, const Context& context, const Function& function,
                    const LaunchCall& launch) {
  KnownKernel& kernel = *function.kernel;
  for (const PointerNeed& need : kernel.loaded.pointers) {
    const ParameterLayout layout =
        launch.arguments.each != nullptr ? ParameterLayout{} : parameters_of(context, function);
    const auto address = launch.arguments.misaligned(layout, need);
    if (!address) continue;
    kernel.misaligned_tick = kernel.tick;
    const Pointer pointer{.name = cat("parameter ", need.parameter),
                          .address = static_cast<std::int64_t>(*address),
                          .parameter = need.parameter};
    for (Finding& finding :
         check_launch(context.gpu, kernel.loaded, {.pointers = {pointer}}).findings) {
      if (!is(finding, FindingKind::kAlignment)) continue;
      Report report = kernel.report(std::move(finding));
      report.launch = launch.shape.launch();
      guard.journal.report(std::move(report));
    }
  }
  if (!expects_null(context)) return;
  if (const auto parameter =
          launch.arguments.find_null(parameters_of(context, function), kernel.loaded)) {
    kernel.null_tick = kernel.tick;
    kernel.null_parameter = *parameter;
  }
}

// The first launch of a shape is timed, and then ever more rarely. Repeats lets those through.
void time_if_due(Guard& guard, const cupti::Call& call, CallState& state, Count earlier_launches) {
  const bool due = std::has_single_bit(static_cast<std::uint64_t>(earlier_launches + 1));
  if (!due || state.launch.graph_node || call.site != cupti::kEnter || guard.captures > 0) return;
  if (!has_watchdog(*state.context)) return;
  Report about = state.kernel->report({});
  about.launch = state.launch.shape.launch();
  state.timed = guard.timer.begin_launch(call.correlation, std::move(about));
  // A program may wait in ways that the guard does not hear of, so that nothing was collected.
  if (!state.timed) guard.timer.collect(guard.journal);
}

// A launch takes its module's variables, and raises the stack's reserve.
void add_to_ledger(Guard& guard, const CallState& state) {
  MemoryLedger& ledger = state.context->memory;
  const ProgramMemory before = ledger.held();
  const Kernel& kernel = state.kernel->judged;
  ledger.add_module(state.code, kernel.module_globals);
  ledger.launch(kernel);
  if (covers(before, ledger.held())) return;
  memory_grew(guard, *state.context, ledger.held(), state.kernel->title());
}

// Judges a launch that the driver refused on this GPU, with the memory that is free now.
CheckResult judge_refusal(const Guard& guard, const CallState& state, int error) {
  const KnownKernel& kernel = *state.kernel;
  Profile now = state.context->gpu;
  if (error == CUDA_ERROR_OUT_OF_MEMORY) now.free_memory = free_memory(guard, *state.context);
  CheckResult verdict = judge_launch(now, kernel.loaded, state.launch.shape.launch());
  const bool no_image = error == CUDA_ERROR_NO_BINARY_FOR_GPU && kernel.no_image;
  if (!has_error(verdict))
    verdict.findings = {no_image ? *kernel.no_image : refusal_finding(error)};
  verdict.verdict = Verdict::kFails;
  return verdict;
}

bool has_room_for_shape(const Guard& guard, const KnownKernel& kernel, const CheckResult& verdict) {
  const std::size_t room = kMostShapesOfKernel * (has_error(verdict) ? 2 : 1);
  return guard.journal.has_room_for_launch() && kernel.shapes.size() < room;
}

// Whether the finding is about a launch that the card of --as might never be given.
bool may_not_happen(const Guard& guard, const CallState& state, const Finding& finding) {
  const KnownKernel& kernel = *state.kernel;
  return finding.severity == Severity::kWarning && finding.limit &&
         kernel.judged_on != &state.context->gpu &&
         adaptation_for(seen_on(guard, *state.context, kernel, state.launch.shape),
                        *kernel.judged_on);
}

struct LaunchOutcome {
  // The findings also hold for later launches of this shape.
  bool lasts = false;
  // The driver accepted the launch.
  bool made = false;
};

// Reports the verdict's findings, and records the launch.
void settle(Guard& guard, CallState& state, CheckResult verdict, LaunchOutcome outcome) {
  KnownKernel& kernel = *state.kernel;
  const Context& context = *state.context;
  Launch launch = state.launch.shape.launch();
  if (context.stack_limit_set) {
    std::erase_if(verdict.findings,
                  [](const Finding& f) { return is(f, FindingCode::kStackUnbounded); });
  }
  KnownShape known{.unjudged = verdict.verdict == Verdict::kUnknown,
                   .refused = outcome.lasts && foresees_refusal(verdict),
                   .made = outcome.made};
  add_to(guard.journal[kLaunchesUnjudged], known.unjudged);
  for (const Finding& finding : verdict.findings) {
    Report report = kernel.report(finding);
    report.launch = launch;
    if (may_not_happen(guard, state, finding))
      report.workaround = dry_run_advice(*kernel.judged_on);
    Count& counter = guard.journal.report(std::move(report));
    if (outcome.lasts) known.findings.push_back(&counter);
  }
  if (state.counted || !has_room_for_shape(guard, kernel, verdict)) return;
  launch.memory = context.memory.held();
  launch.seen_on = seen_on(guard, context, kernel, state.launch.shape);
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

void count_again(Guard& guard, const cupti::Call& call, CallState& state, const LaunchCall& launch,
                 const KnownShape& known) {
  Context& context = *state.context;
  time_if_due(guard, call, state, add_to(*known.launches));
  Count& unjudged = guard.journal[kLaunchesUnjudged];
  add_to(unjudged, known.unjudged);
  for (Count* finding : known.findings) ++*finding;
  if (known.made) add_to_ledger(guard, state);

  const bool plain = known.findings.empty() && state.kernel->loaded.registers &&
                     launch.handle != nullptr && !launch.graph_node;
  if (plain && guard.captures == 0 && !expects_null(context)) {
    state.repeats.remember(launch, context, *state.kernel, *known.launches,
                           known.unjudged ? &unjudged : nullptr);
  }
}

}  // namespace

void before_launch(Guard& guard, const cupti::Call& call, CallState& state,
                   const LaunchCall& launch) {
  state.kernel = nullptr;
  if (const auto& context = guard.context_of(call); context != state.context)
    state.context = context;
  if (!state.context && call.context != nullptr) {
    ++guard.journal[kLaunchesUnrecorded];
    add_to(guard.journal[kLaunchesUnjudged]);
  }
  if (!state.context || state.context->faulted) return;
  Context& context = *state.context;
  Function& function = guard.function(context, launch.handle, name_of(call, state, launch));
  KnownKernel& kernel = *function.kernel;
  state.kernel = &kernel;
  state.code = function.code;
  state.launch = launch;
  LaunchShape& shape = state.launch.shape;

  state.earlier_tick = kernel.tick;
  context.launched(kernel, launch.stream);
  kernel.in_graph |= launch.graph_node || guard.captures > 0;
  add_opt_ins(guard, context, function, shape);
  state.repair = guard.settings.repair && !shape.has_shared_mode
                     ? repair_launch(guard, context, function, shape)
                     : std::nullopt;
  if (function.handle != nullptr) check_pointers(guard, context, function, launch);

  const auto known = kernel.shapes.find(shape);
  state.counted = known != kernel.shapes.end();
  if (state.counted) return count_again(guard, call, state, launch, known->second);
  // It counts as unrecorded for now, so that the total is right even if the call never returns.
  ++guard.journal[kLaunchesUnrecorded];
  state.verdict = judge_new_shape(guard, context, kernel, shape);
  if (has_room_for_shape(guard, kernel, *state.verdict)) time_if_due(guard, call, state, 0);
}

void after_launch(Guard& guard, const cupti::Call& call, CallState& state) {
  if (state.kernel == nullptr) return;
  KnownKernel& kernel = *state.kernel;
  if (std::exchange(state.timed, false)) guard.timer.end_launch(call.correlation, call.succeeded());
  std::optional<CheckResult> verdict = std::exchange(state.verdict, {});
  const bool refused = !call.succeeded() && !is_fault(*call.result);
  const bool foreseen =
      verdict ? foresees_refusal(*verdict) : kernel.shapes.at(state.launch.shape).refused;
  if (refused) {
    state.failure_reported = true;
    kernel.tick = state.earlier_tick;
  }
  // The driver has the last word on its own GPU.
  if (refused && !foreseen) {
    return settle(guard, state, judge_refusal(guard, state, *call.result), {.lasts = false});
  }
  if (!verdict) return;
  if (call.succeeded() && foreseen && kernel.judged_on == &state.context->gpu) {
    verdict = CheckResult{.verdict = Verdict::kUnknown};
  }
  if (!refused) add_to_ledger(guard, state);
  settle(guard, state, *std::move(verdict), {.lasts = true, .made = !refused});
}

void opt_in_refused(Guard& guard, const cupti::Call& call, CallState& state, void* handle,
                    Bytes bytes) {
  const auto& context = guard.context_of(call);
  if (!context) return;
  const KnownKernel& kernel = *guard.function(*context, handle, nullptr).kernel;
  if (auto finding = opt_in_refusal(*kernel.judged_on, kernel.judged, bytes)) {
    guard.journal.report(kernel.report(*std::move(finding)));
    state.failure_reported = true;
  }
}

}  // namespace gpuprobe
