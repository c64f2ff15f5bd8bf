#include "client/binding.hpp"

#include "client/identify.hpp"
#include "client/launch_service.hpp"
#include "client/trial_run.hpp"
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
  binding->judge_plain_launches();
  if (const Result<> asked = binding->refresh(); !asked) {
    binding->store_ = cat("none: ", asked.error().message);
    binding->plan_with({});
  }
  return binding;
}

void Binding::plan_with(std::span<const Choice> choices) {
  static const Shortcuts kNone;
  const Result<Planner>& planner =
      planners_.emplace_back(Planner::make(gpu_with_free(stack_memory_), kernel_, choices));
  planner_ = &planner;
  // While the program is being tuned, every answer must pass through configure() below.
  const bool has_shortcuts = planner && TrialRun::for_configure() == nullptr;
  std::atomic_ref(fast_.shortcuts) = has_shortcuts ? &planner->shortcuts() : &kNone;
}

Result<> Binding::refresh() {
  recheck_cluster_ = true;
  BindResponse response{.store = "none: the kernel's code could not be identified"};
  const BindRequest request{kernel_.id, std::string(short_name(kernel_))};
  if (!kernel_.id.empty()) response = GPUPROBE_TRY(launch_service().call(request));
  std::string choices = to_json(response.choices, JsonStyle::kBrief);
  const std::lock_guard lock(mutex_);
  store_ = std::move(response.store);
  if (planner_ != nullptr && choices == choices_) return {};
  choices_ = std::move(choices);
  plan_with(response.choices);
  return {};
}

std::string Binding::store() const {
  const std::lock_guard lock(mutex_);
  return store_;
}

bool Binding::is_current(const gpuprobe_function& origin) const {
  if (!is_same_kernel(origin)) return false;
  if (!recheck_cluster_.load(std::memory_order_relaxed)) return true;
  if (cluster_changed()) return false;
  recheck_cluster_ = false;
  return true;
}

bool Binding::is_same_kernel(const gpuprobe_function& origin) const {
  if (origin.host_function != host_function_ || context_id() != context_id_) return false;
  const auto unchanged = [this](CUfunction_attribute attribute, const std::optional<Count>& value) {
    return function_attribute(function_, attribute) == value;
  };
  // The runtime has just looked the handle up, so one attribute is enough. It guards against
  // another library having been loaded at the same address.
  if (host_function_ != nullptr) {
    return origin.handle == function_ &&
           unchanged(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel_.max_threads);
  }
  if (origin.handle != function_) {
    const Result<CUfunction> function = function_of(origin.handle);
    if (!function || *function != function_) return false;
  }
  return unchanged(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel_.max_threads) &&
         unchanged(CU_FUNC_ATTRIBUTE_NUM_REGS, kernel_.registers) &&
         unchanged(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel_.static_shared) &&
         kernel_.name == function_name(function_);
}

Error Binding::wrong_context() const {
  return invalid(quoted(short_name(kernel_)),
                 " was bound in another context, or before a reset: bind it again");
}

bool Binding::cluster_changed() const {
  return gpu_.cluster_launch == true && required_cluster(function_) != kernel_.cluster;
}

Result<> Binding::opt_in(Bytes dynamic_shared) const {
  if (context_id(context_) != context_id_) return wrong_context();
  return raise_opt_in(function_, dynamic_shared, owner_);
}

Result<> Binding::reserve_shared(Bytes bytes) {
  GPUPROBE_TRY(opt_in(bytes));
  const std::lock_guard lock(mutex_);
  const std::atomic_ref reserved(fast_.reserved_shared);
  reserved = std::max<Bytes>(reserved, bytes);
  return {};
}

// The program can change the carve-out at any time, and its context may have only a part of the
// GPU. Either way fewer blocks or clusters fit than the planner expects, so the driver is asked.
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
      (driver.clusters && kernel_.cluster &&
       volume(plan.grid) * volume(grid_step(kernel_)) >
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
  TrialRun* const trial = TrialRun::for_configure();
  if (trial != nullptr) trial->configure(*planner, gpu_, kernel_, problem, plan);
  const bool asks_driver = work.cooperative || kernel_.cluster;
  if (plan.dynamic_shared > std::atomic_ref(fast_.reserved_shared) || asks_driver)
    GPUPROBE_TRY(opt_in(plan.dynamic_shared));
  if (asks_driver) GPUPROBE_TRY(fit_to_context(*planner, problem, plan));
  if (trial != nullptr) trial->note(gpu_, kernel_, problem, plan);
  return LaunchConfig(plan);
}

BoundKernel::BoundKernel(Binding& binding, std::any owner)
    : binding_(&binding), fast_(&binding.fast_path()), owner_(std::move(owner)) {}

bool detail::opt_in(const Binding& binding, Bytes dynamic_shared) {
  return static_cast<bool>(binding.opt_in(dynamic_shared));
}
Result<LaunchConfig> detail::configure(const Binding& binding, Workload work) {
  return binding.configure(work);
}

Result<> BoundKernel::reserve_shared(Number bytes) const { return binding_->reserve_shared(bytes); }
LaunchVerdict BoundKernel::check(const Proposal& launch) const { return binding_->check(launch); }
Result<> BoundKernel::refresh() const { return binding_->refresh(); }
const Kernel& BoundKernel::stored_kernel() const { return binding_->kernel(); }
const Profile& BoundKernel::stored_gpu() const { return binding_->gpu(); }
std::string BoundKernel::store() const { return binding_->store(); }

Result<BoundKernel> detail::bind(const KernelRef& kernel) {
  const std::shared_ptr<Binding> binding = GPUPROBE_TRY(Binding::make(kernel));
  return BoundKernel(*binding, binding);
}

}  // namespace gpuprobe
