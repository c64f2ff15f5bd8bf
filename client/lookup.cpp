#include <gpuprobe/lookup.h>

#include <algorithm>
#include <gpuprobe/lookup.hpp>
#include <gpuprobe/types/spec.hpp>

#include "client/binding.hpp"
#include "client/c_status.hpp"
#include "client/connect.hpp"
#include "client/trial_run.hpp"
#include "core/base/try.hpp"
#include "core/rules/check.hpp"
#include "core/rules/memory_account.hpp"
#include "core/spec/fit.hpp"
#include "core/spec/trial.hpp"
#include "cuda/devices.hpp"

struct gpuprobe_values {
  gpuprobe::SafeValues safe;
};

namespace gpuprobe {
namespace {

// Solving a large spec takes longer than a bind may, and there is no model to fall back on.
Api& lookup_service() {
  static auto* const api = new std::shared_ptr<Api>(connect({.deadline = std::chrono::seconds(5)}));
  return **api;
}

// The current device, with the memory that the values are solved for.
Result<Profile> gpu_for(const SafeValues& safe) {
  Profile gpu = GPUPROBE_TRY(read_current_device());
  gpu.free_memory = safe.free_memory;
  gpu.attributes[kStackLimitAttribute] = safe.stack_limit;
  return gpu;
}

Result<> read_memory(SafeValues& safe) {
  if (!thread_has_context()) return invalid("this thread has no CUDA context");
  std::size_t free = 0;
  std::size_t total = 0;
  std::size_t stack = 0;
  GPUPROBE_TRY(cuda_result(GPUPROBE_CU(cuMemGetInfo)(&free, &total), "cuMemGetInfo"));
  GPUPROBE_TRY(
      cuda_result(GPUPROBE_CU(cuCtxGetLimit)(&stack, CU_LIMIT_STACK_SIZE), "cuCtxGetLimit"));
  safe.free_memory = std::max<Bytes>(0, static_cast<Bytes>(free) - kAllocationHeadroom);
  safe.stack_limit = static_cast<Bytes>(stack);
  return {};
}

// The program may have allocated by now, so this asks about the memory that was free before.
Result<> check_real_stack(const SafeValues& safe, const Kernel& loaded) {
  const Bytes counted = memory_during({}, safe.launch).stack.value_or(kDefaultStack);
  if (loaded.stack <= counted) return {};
  const GpuMemory gpu(GPUPROBE_TRY(gpu_for(safe)));
  if (gpu.fits(memory_during(loaded, safe.launch)) == Verdict::kOk) return {};
  return invalid("the kernel does not match its spec: its stack is ", loaded.stack.value_or(0),
                 " bytes and not ", counted, ", and the reserve for that does not fit beside ",
                 to_text(safe.values));
}

Result<> apply_launch(const SafeValues& safe, const KernelRef& kernel, Launch launch) {
  const CUfunction function = GPUPROBE_TRY(function_of(kernel));
  const Profile gpu = GPUPROBE_TRY(read_current_device());
  launch.global_memory.reset();
  launch.memory.reset();
  // The kernel's real static shared memory decides whether an opt-in is needed.
  launch.opt_in = launch.dynamic_shared;
  const Kernel loaded = GPUPROBE_TRY(read_function(function, gpu));
  const auto passes = [&](const Residency& driver, const char* otherwise) -> Result<> {
    const CheckResult check = check_launch(gpu, loaded, launch, {.driver = driver});
    const Finding* error = first_error(check);
    if (error != nullptr) return invalid(otherwise, summary_of(*error));
    return {};
  };
  GPUPROBE_TRY(passes({}, "the kernel does not match its spec: "));
  GPUPROBE_TRY(check_real_stack(safe, loaded));
  const Owner owner = owner_of(kernel, function, gpu);
  GPUPROBE_TRY(raise_opt_in(function, launch.dynamic_shared, owner));
  if (launch.non_portable_cluster && gpu.cluster_launch == true) {
    GPUPROBE_TRY(
        raise_attribute(function, owner, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
  }
  // The driver can count what is resident only once the opt-ins are made.
  return passes(ask_residency(function, loaded, launch), "this context cannot run the launch: ");
}

Error null_argument() { return invalid("an argument is null"); }

}  // namespace

bool thread_has_context() { return context_id() != 0; }

Result<SafeValues> detail::lookup(const std::string& name, std::optional<Count> elements) {
  SafeValues safe;
  GPUPROBE_TRY(read_memory(safe));
  const FitRequest request{
      .gpus = {{.profile = GPUPROBE_TRY(gpu_for(safe))}}, .name = name, .elements = elements};
  TrialRun* const trial = TrialRun::for_lookup(name);
  FitResponse response =
      GPUPROBE_TRY(trial != nullptr ? trial->look_up(request.gpus[0].profile.value())
                                    : lookup_service().call(request));
  FitResult& result = response.results.at(0);
  if (result.verdict != Verdict::kOk || !result.launch) {
    return not_found("no values of ", quoted(name), " are known to launch on ", result.gpu, ": ",
                     result.reason.value_or(join(result.unchecked, "; ")));
  }
  safe.values = std::move(result.values);
  safe.launch = *std::move(result.launch);
  safe.basis = result.basis.value_or(Basis::kModel);
  safe.store = std::move(response.store);
  safe.other_launches = std::move(result.other_launches);
  return safe;
}

Result<> SafeValues::apply(const KernelRef& kernel) const {
  return apply_launch(*this, kernel, launch);
}

Result<> SafeValues::apply(const KernelRef& kernel, const std::string& name) const {
  const auto other = std::ranges::find(other_launches, name, &Launch::kernel);
  if (other == other_launches.end()) {
    return not_found("the spec has no table of that name under [kernels]: ", quoted(name));
  }
  return apply_launch(*this, kernel, *other);
}

}  // namespace gpuprobe

using namespace gpuprobe;

int gpuprobe_lookup(const char* name, int64_t elements, gpuprobe_values** values) {
  return c_status([&]() -> Result<> {
    if (name == nullptr || values == nullptr) return null_argument();
    const auto size = elements == -1 ? std::nullopt : std::optional(elements);
    SafeValues safe = GPUPROBE_TRY(lookup_in_context(name, size));
    *values = new gpuprobe_values{std::move(safe)};
    return {};
  });
}

void gpuprobe_values_release(gpuprobe_values* values) { delete values; }

int gpuprobe_values_get(const gpuprobe_values* values, const char* parameter, int64_t* value) {
  return c_status([&]() -> Result<> {
    if (values == nullptr || parameter == nullptr || value == nullptr) return null_argument();
    const auto found = values->safe.values.find(parameter);
    if (found == values->safe.values.end()) {
      return not_found("no parameter is named ", quoted(parameter));
    }
    *value = found->second;
    return {};
  });
}

int gpuprobe_values_launch(const gpuprobe_values* values, gpuprobe_launch* launch) {
  return c_status([&]() -> Result<> {
    if (values == nullptr || launch == nullptr) return null_argument();
    const Launch& known = values->safe.launch;
    *launch = {.shared = known.dynamic_shared, .cooperative = known.cooperative};
    for (int axis = 0; axis < 3; ++axis) {
      if (known.grid) launch->grid[axis] = (*known.grid)[axis];
      if (known.block) launch->block[axis] = (*known.block)[axis];
      if (known.cluster) launch->cluster[axis] = (*known.cluster)[axis];
    }
    return {};
  });
}

int gpuprobe_values_apply(const gpuprobe_values* values, const gpuprobe_function* function) {
  return c_status([&]() -> Result<> {
    if (values == nullptr || function == nullptr) return null_argument();
    return values->safe.apply(KernelRef(*function));
  });
}

int gpuprobe_values_apply_other(const gpuprobe_values* values, const gpuprobe_function* function,
                                const char* name) {
  return c_status([&]() -> Result<> {
    if (values == nullptr || function == nullptr || name == nullptr) return null_argument();
    return values->safe.apply(KernelRef(*function), name);
  });
}
