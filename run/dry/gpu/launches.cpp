#include "run/dry/gpu/launches.hpp"

#include <cerrno>
#include <cstring>

#include "core/rules/check.hpp"
#include "core/rules/codes.hpp"
#include "core/rules/rules.hpp"
#include "run/dry/gpu/call.hpp"
#include "run/dry/gpu/gpu.hpp"
#include "run/dry/gpu/pointer_arguments.hpp"
#include "run/ledger/launch_attributes.hpp"
#include "run/ledger/parameter_buffer.hpp"

namespace gpuprobe::dry {
namespace {

// So that one kernel with a changing grid leaves room to record the others.
constexpr std::size_t kMostShapesOfKernel = 2'000;

// Whether the launch takes memory for its stack, its module's variables, printf or malloc.
bool takes_memory(const CUfunc_st& function) {
  const ProgramMemory& held = gpu().memory.ledger().held();
  const Kernel& kernel = function.kernel;
  return !function.module->variables || kernel.stack > gpu().memory.stack_limit() ||
         kernel.calls_printf > held.calls_printf || kernel.calls_malloc > held.calls_malloc;
}

CheckResult verdict_on(const CUfunc_st& function, Launch& launch) {
  if (function.image_verdict.verdict == Verdict::kFails) return function.image_verdict;
  Kernel kernel = function.kernel;
  if (volume(function.settings.cluster) > 0) kernel.cluster = function.settings.cluster;
  ProgramMemory& memory = launch.memory.emplace(gpu().memory.ledger().held());
  if (!function.module->variables)
    memory.module_globals = saturating_add(memory.module_globals, kernel.module_globals);
  CheckResult result =
      check_launch(gpu().card.profile, kernel, launch,
                   {.runtime_version = this_call->runtime_version(), .describe = false});
  if (result.verdict == Verdict::kUnknown) {
    // A doubt about the memory is the program's, and is not repeated for each kernel.
    Launch alone = launch;
    alone.memory.reset();
    if (check_launch(gpu().card.profile, kernel, alone, {.describe = false}).verdict ==
        Verdict::kOk) {
      gpu().memory.doubt_room();
      result.unchecked.clear();
    }
  }
  std::erase_if(result.findings, [&](const Finding& finding) {
    return finding.severity == Severity::kNote ||
           (memory.stack && is(finding, FindingCode::kStackUnbounded));
  });
  if (function.empty_warning) result.findings.push_back(*function.empty_warning);
  return result;
}

void tell_gaps(const CUfunc_st& function, const CheckResult& result) {
  if (result.verdict == Verdict::kUnknown && !result.unchecked.empty()) {
    witness().doubt(cat(function.title(), ": ", join(result.unchecked, "; ")));
  } else if (&result != &function.image_verdict) {
    for (const std::string& what : result.unchecked) witness().unchecked(what);
  }
}

cudaError_t error_of(const CheckResult& result) {
  if (result.verdict != Verdict::kFails) return cudaSuccess;
  const cudaError_t error = error_named(result.cuda_error.value_or("cudaErrorInvalidValue"));
  // The rules take an allocation to have failed earlier. Here it is the module that cannot load.
  const auto lacks_memory = [](const Finding& finding) {
    return is(finding, FindingCode::kGlobalMemoryTooLarge);
  };
  return error == cudaSuccess && std::ranges::any_of(result.findings, lacks_memory)
             ? cudaErrorMemoryAllocation
             : error;
}

// Reports and records the first launch of a shape. Its own counts are already made.
JudgedShape judge_shape(CUfunc_st& function, const LaunchShape& shape) {
  Launch launch = launch_of(function, shape);
  CheckResult result = verdict_on(function, launch);
  tell_gaps(function, function.image_verdict);
  tell_gaps(function, result);
  JudgedShape judged{.unknown = result.verdict == Verdict::kUnknown, .error = error_of(result)};
  for (const Finding& finding : result.findings) {
    judged.findings.push_back(&witness().report(
        {.finding = finding, .subject = function.title(), .launch = shape.launch()}));
  }
  Journal& journal = witness().journal();
  journal[kLaunchesUnjudged] += judged.unknown;
  if (!journal.has_room_for_launch() ||
      function.shapes.size() >= kMostShapesOfKernel * (has_error(result) ? 2 : 1)) {
    ++journal[kLaunchesUnrecorded];
    return judged;
  }
  launch.seen_on = witness().seen_on();
  if (function.number == 0) function.number = journal.add_kernel(function.kernel);
  judged.launches = &journal.add_launch(function.number, {.program = program_invocation_short_name,
                                                          .gpu = gpu().card.profile.name,
                                                          .launch = std::move(launch),
                                                          .verdict = result.verdict,
                                                          .findings = std::move(result.findings)});
  ++*judged.launches;
  witness().flush();
  return function.shapes[shape] = judged;
}

cudaError_t judge_launch(CUfunc_st& function, const LaunchShape& shape) {
  const auto known = function.shapes.find(shape);
  // What was refused for want of memory may fit by now, and what fitted may not.
  const bool may_differ =
      function.image_verdict.verdict != Verdict::kFails && known != function.shapes.end() &&
      (known->second.error == cudaSuccess || known->second.error == cudaErrorMemoryAllocation) &&
      takes_memory(function);
  if (known == function.shapes.end() || may_differ) return judge_shape(function, shape).error;
  ++*known->second.launches;
  witness().journal()[kLaunchesUnjudged] += known->second.unknown;
  for (Count* finding : known->second.findings) ++*finding;
  return known->second.error;
}

std::string pack_arguments(const CUfunc_st& function, void** each, void** extra) {
  std::string bytes;
  if (!function.parameters || function.parameters->empty()) return bytes;
  bytes.resize(function.parameters->back().offset + function.parameters->back().size);
  if (each == nullptr) {
    parameter_buffer(&required(extra)).copy(bytes.data(), bytes.size());
    return bytes;
  }
  for (const auto& [offset, size] : *function.parameters) {
    require(offset + size <= std::ssize(bytes));
    if (const void* argument = *each++) std::memcpy(&bytes[offset], argument, size);
  }
  return bytes;
}

}  // namespace

LaunchShape shape_of(const CUlaunchConfig& config) {
  LaunchShape shape{.grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                    .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
                    .dynamic_shared = config.sharedMemBytes};
  add_launch_attributes(shape, config.attrs, config.numAttrs);
  return shape;
}

LaunchShape with_settings(const CUfunc_st& function, LaunchShape shape) {
  const std::optional<Bytes>& opt_in = function.settings.opt_in;
  const bool matters = shape.dynamic_shared > 0 &&
                       opt_in != default_dynamic_shared(gpu().card.profile, function.kernel);
  if (matters && !shape.has_shared_mode) shape.opt_in = opt_in.value_or(-1);
  const bool in_clusters =
      shape.cluster.x > 0 || function.kernel.cluster || function.settings.cluster.x > 0;
  if (in_clusters && !shape.has_cluster_mode)
    shape.non_portable_cluster = function.settings.non_portable_cluster;
  return shape;
}

// A cache preference stands for a carve-out. Source: cuda_occupancy.h.
Launch launch_of(const CUfunc_st& function, const LaunchShape& shape) {
  Launch launch = shape.launch();
  const int own = function.settings.cache_config;
  const int config = own != CU_FUNC_CACHE_PREFER_NONE ? own : gpu().contexts.current().cache_config;
  if (config == CU_FUNC_CACHE_PREFER_L1) launch.carveout = 0;
  if (config == CU_FUNC_CACHE_PREFER_EQUAL) launch.carveout = 50;
  if (function.settings.carveout) launch.carveout = function.settings.carveout;
  return launch;
}

KernelWork make_launch(const void* handle, const LaunchShape& asked, void** each, void** extra) {
  CUfunc_st& function = gpu().modules.function_of(handle);
  const LaunchShape shape = with_settings(function, asked);
  const cudaError_t error = judge_launch(function, shape);
  require(error == cudaSuccess, error);
  if (takes_memory(function)) {
    gpu().modules.variables_of(function.module);
    gpu().memory.ledger().launch(function.kernel);
    gpu().memory.note_peak();
  }
  return {&function, shape, pack_arguments(function, each, extra)};
}

void run_kernel(const KernelWork& work) {
  const CUfunc_st& function = gpu().modules.function_of(work.function);
  DeviceMemory& memory = gpu().memory;
  if (function.parameters) {
    memory.expose_pointers_in(work.arguments);
  } else {
    memory.expose_all();
  }
  if (function.kernel.device_runtime) witness().unchecked("launches that kernels make themselves");
  memory.kernel_ran();
  gpu().contexts.current().fault = fault_from_pointers(function, work);
  witness().recovered();
}

std::vector<void*> argument_pointers(KernelWork& work) {
  std::vector<void*> pointers;
  const auto& parameters = gpu().modules.function_of(work.function).parameters;
  if (!parameters) throw NotModelled{"without ptxas"};
  for (const ParameterPlace& place : *parameters) pointers.push_back(&work.arguments[place.offset]);
  return pointers;
}

}  // namespace gpuprobe::dry
