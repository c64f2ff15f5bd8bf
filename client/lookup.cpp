#include <gpuprobe/lookup.h>

#include <gpuprobe/lookup.hpp>
#include <gpuprobe/types/spec.hpp>

#include "client/binding.hpp"
#include "client/c_status.hpp"
#include "client/connect.hpp"
#include "core/base/try.hpp"
#include "core/rules/check.hpp"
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

Result<Profile> this_gpu() {
  if (!thread_has_context()) return invalid("this thread has no CUDA context");
  Profile gpu = GPUPROBE_TRY(read_current_device());
  std::size_t free = 0;
  std::size_t total = 0;
  GPUPROBE_TRY(cuda_result(GPUPROBE_CU(cuMemGetInfo)(&free, &total), "cuMemGetInfo"));
  gpu.free_memory = std::max<Bytes>(0, static_cast<Bytes>(free) - kAllocationHeadroom);
  return gpu;
}

Error null_argument() { return invalid("an argument is null"); }

}  // namespace

bool thread_has_context() { return context_id() != 0; }

Result<SafeValues> detail::lookup(const std::string& name, std::optional<Count> elements) {
  const FitRequest request{
      .gpus = {{.profile = GPUPROBE_TRY(this_gpu())}}, .name = name, .elements = elements};
  FitResponse response = GPUPROBE_TRY(lookup_service().call(request));
  FitResult& result = response.results.at(0);
  if (result.verdict != Verdict::kOk || !result.launch) {
    return not_found("no values of ", quoted(name), " are known to launch on ", result.gpu, ": ",
                     result.reason.value_or(join(result.unchecked, "; ")));
  }
  return SafeValues{std::move(result.values), *std::move(result.launch),
                    result.basis.value_or(Basis::kModel), std::move(response.store)};
}

Result<> SafeValues::apply(const KernelRef& kernel) const {
  const CUfunction function = GPUPROBE_TRY(function_of(kernel));
  const Profile gpu = GPUPROBE_TRY(read_current_device());
  // The program may have allocated its memory by now, and its real static size decides the opt-in.
  Launch real = launch;
  real.global_memory.reset();
  real.opt_in = launch.dynamic_shared;
  const Kernel loaded = GPUPROBE_TRY(read_function(function, gpu));
  const auto passes = [&](const Residency& driver, const char* otherwise) -> Result<> {
    const CheckResult check = check_launch(gpu, loaded, real, {.driver = driver});
    const Finding* error = first_error(check);
    if (error != nullptr) return invalid(otherwise, summary_of(*error));
    return {};
  };
  GPUPROBE_TRY(passes({}, "the kernel does not match its spec: "));
  const Owner owner = owner_of(kernel, function, gpu);
  GPUPROBE_TRY(raise_opt_in(function, launch.dynamic_shared, owner));
  if (launch.non_portable_cluster && gpu.cluster_launch == true) {
    GPUPROBE_TRY(
        raise_attribute(function, owner, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
  }
  // The driver can count what is resident only once the opt-ins are made.
  return passes(ask_residency(function, loaded, real), "this context cannot run the launch: ");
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
