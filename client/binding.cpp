#include "client/binding.hpp"

#include "client/identify.hpp"
#include "client/launch_service.hpp"
#include "core/base/try.hpp"
#include "core/kernel/index.hpp"
#include "core/rules/rules.hpp"
#include "cuda/devices.hpp"
#include "cuda/trial_graph.hpp"
#include "io/json.hpp"

namespace gpuprobe {

Result<CUfunction> function_of(const KernelRef& kernel) {
  if (kernel.failure() != nullptr)
    return unavailable("CUDA cannot load the kernel: ", kernel.failure());
  if (context_id() == 0) return invalid("this thread has no CUDA context");
  return function_of(kernel.function().handle);
}

Owner owner_of(const KernelRef& kernel, CUfunction function, const Profile& gpu) {
  void* handle = kernel.function().handle;
  return {handle != function ? static_cast<CUkernel>(handle) : kernel.runtime_kernel(),
          static_cast<CUdevice>(gpu.index.value_or(0))};
}

LaunchVerdict unknown_because(const Error& error) { return {{.unchecked = {error.message}}}; }

Result<std::shared_ptr<Binding>> Binding::make(const KernelRef& kernel) {
  const gpuprobe_function& origin = kernel.function();
  auto binding = std::make_shared<Binding>();
  binding->function_ = GPUPROBE_TRY(function_of(kernel));
  binding->host_function_ = origin.host_function;
  if (origin.runtime_version > 0) binding->runtime_version_ = origin.runtime_version;
  GPUPROBE_CU(cuCtxGetCurrent)(&binding->context_);
  binding->context_id_ = context_id();
  binding->gpu_ = GPUPROBE_TRY(read_current_device());
  const Kernel loaded = GPUPROBE_TRY(read_function(binding->function_, binding->gpu_));
  binding->kernel_ = identify(origin, loaded).value_or(loaded);
  if (binding->kernel_.id.empty())
    GPUPROBE_TRY(add_hidden_demands(binding->function_, binding->kernel_));
  binding->owner_ = owner_of(kernel, binding->function_, binding->gpu_);
  binding->stack_memory_ = binding->memory_for_stack();
  binding->find_plain_launches();
  if (const Result<> asked = binding->refresh(); !asked) {
    binding->store_ = cat("none: ", asked.error().message);
    binding->adopt({});
  }
  return binding;
}

void Binding::adopt(std::span<const Choice> choices) {
  static const Shortcuts kNone;
  const Result<Planner>& planner =
      planners_.emplace_back(Planner::make(gpu_with_free(stack_memory_), kernel_, choices));
  planner_ = &planner;
  shortcuts_ = planner ? &planner->shortcuts() : &kNone;
}

Result<> Binding::refresh() {
  suspect_ = true;
  BindResponse response{.store = "none: the kernel's code could not be identified"};
  if (!kernel_.id.empty()) response = GPUPROBE_TRY(launch_service().call(BindRequest{kernel_.id}));
  std::string choices = to_json(response.choices, JsonStyle::kBrief);
  const std::lock_guard lock(mutex_);
  store_ = std::move(response.store);
  if (planner_ != nullptr && choices == choices_) return {};
  choices_ = std::move(choices);
  adopt(response.choices);
  return {};
}

std::string Binding::store() const {
  const std::lock_guard lock(mutex_);
  return store_;
}

bool Binding::is_current(const gpuprobe_function& origin) const {
  if (!is_same_kernel(origin)) return false;
  if (!suspect_.load(std::memory_order_relaxed)) return true;
  if (cluster_changed()) return false;
  suspect_ = false;
  return true;
}

bool Binding::is_same_kernel(const gpuprobe_function& origin) const {
  if (origin.host_function != host_function_ || context_id() != context_id_) return false;
  const auto still = [this](CUfunction_attribute attribute, const std::optional<Count>& value) {
    return function_attribute(function_, attribute) == value;
  };
  // The runtime has just vouched for the handle, unless a library was swapped at the same address.
  if (host_function_ != nullptr) {
    return origin.handle == function_ &&
           still(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel_.max_threads);
  }
  if (origin.handle != function_) {
    const Result<CUfunction> function = function_of(origin.handle);
    if (!function || *function != function_) return false;
  }
  return still(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel_.max_threads) &&
         still(CU_FUNC_ATTRIBUTE_NUM_REGS, kernel_.registers) &&
         still(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel_.static_shared) &&
         kernel_.name == function_name(function_);
}

Error Binding::stale() const {
  return invalid(quoted(short_name(kernel_)),
                 " was bound in another context, or before a reset: bind it again");
}

bool Binding::cluster_changed() const {
  return gpu_.cluster_launch == true && required_cluster(function_) != kernel_.cluster;
}

Result<> Binding::make_room(Bytes dynamic_shared) const {
  if (context_id(context_) != context_id_) return stale();
  return raise_opt_in(function_, dynamic_shared, owner_);
}

Result<> Binding::reserve_shared(Bytes bytes) {
  GPUPROBE_TRY(make_room(bytes));
  const std::lock_guard lock(mutex_);
  reserved_ = std::max<Bytes>(reserved_, bytes);
  return {};
}

// A carve-out, which the program can change at any time, or a share of the GPU leaves room for
// fewer blocks and smaller clusters than the planner knows.
Result<> Binding::fit_to_context(const Planner& planner, const Problem& problem, Plan& plan) const {
  const Residency driver = ask_residency(function_, kernel_,
                                         {.block = plan.block,
                                          .dynamic_shared = plan.dynamic_shared,
                                          .cooperative = problem.cooperative});
  if (driver.cluster_refused || driver.clusters == 0)
    return invalid("this context has no room for one of the kernel's clusters");
  if (!problem.cooperative) return {};
  const Count resident = driver.blocks_per_sm.value_or(plan.blocks_per_sm);
  if (planner.fit_grid(problem, resident, plan) != Obstacle::kNone ||
      (driver.clusters && volume(plan.grid) * volume(grid_step(kernel_)) >
                              *driver.clusters * volume(*kernel_.cluster))) {
    return invalid(describe(Obstacle::kNotResident));
  }
  return {};
}

Result<LaunchConfig> Binding::configure(const Workload& work) const {
  const Result<Planner>& planner = *planner_.load(std::memory_order_acquire);
  if (!planner) return planner.error();
  const Problem problem{work.elements,          work.multiple_of,      work.max_block,
                        work.shared_per_thread, work.shared_per_block, work.grid_stride,
                        work.cooperative,       work.any_block_size};
  Plan plan;
  if (const Obstacle obstacle = planner->plan(problem, plan); obstacle != Obstacle::kNone) {
    return Error{ErrorKind::kInvalid, describe(obstacle)};
  }
  const bool asks_driver = work.cooperative || kernel_.cluster;
  if (plan.dynamic_shared > reserved_ || asks_driver) GPUPROBE_TRY(make_room(plan.dynamic_shared));
  if (asks_driver) GPUPROBE_TRY(fit_to_context(*planner, problem, plan));
  return LaunchConfig(plan);
}

BoundKernel::BoundKernel(std::shared_ptr<Binding> binding)
    : binding_(std::move(binding)),
      shortcuts_(&binding_->shortcuts()),
      reserved_(&binding_->reserved()) {}

bool detail::make_room(const Binding& binding, Bytes dynamic_shared) {
  return static_cast<bool>(binding.make_room(dynamic_shared));
}
Result<LaunchConfig> detail::configure(const Binding& binding, Workload work) {
  return binding.configure(work);
}

Result<> BoundKernel::reserve_shared(Number bytes) const { return binding_->reserve_shared(bytes); }
LaunchVerdict BoundKernel::check(const Proposal& launch) const { return binding_->check(launch); }
Result<> BoundKernel::refresh() const { return binding_->refresh(); }
const Kernel& BoundKernel::kernel() const { return binding_->kernel(); }
const Profile& BoundKernel::gpu() const { return binding_->gpu(); }
std::string BoundKernel::store() const { return binding_->store(); }

Result<BoundKernel> bind(const KernelRef& kernel) {
  return BoundKernel(GPUPROBE_TRY(Binding::make(kernel)));
}

}  // namespace gpuprobe
