#pragma once

#include <atomic>
#include <gpuprobe/detail/shortcuts.hpp>
#include <gpuprobe/kernel_ref.hpp>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/check.hpp>
#include <gpuprobe/types/choice.hpp>
#include <limits>
#include <memory>

namespace gpuprobe {

// Takes any integer type without a narrowing error.
struct Number {
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  constexpr Number(Integer number) : value(static_cast<Count>(number)) {
    if (std::is_unsigned_v<Integer> && value < 0) value = std::numeric_limits<Count>::max();
  }
  constexpr operator Count() const { return value; }

  Count value;
};

// One to three integers, or a dim3.
struct Extent : Dim3 {
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  constexpr Extent(Integer length) : Dim3{Number(length)} {}
  constexpr Extent(Number width, Number height, Number depth = 1) : Dim3{width, height, depth} {}
  Extent(const dim3& size) : Dim3{size.x, size.y, size.z} {}
  constexpr Extent(const Dim3& size) : Dim3(size) {}
};

// The elements to cover, one thread for each, and what the kernel demands. 0 sets no constraint.
struct Workload {
  Extent elements = 0;
  Number multiple_of = 0;
  Number max_block = 0;
  // Dynamic shared memory is shared_per_block + shared_per_thread * threads.
  Number shared_per_thread = 0;
  Number shared_per_block = 0;
  // The kernel loops over its elements, so the grid need not cover them.
  bool grid_stride = false;
  bool cooperative = false;
  // Allows blocks that are not powers of two.
  bool any_block_size = false;
};

struct LaunchConfig {
  LaunchConfig() = default;
  explicit LaunchConfig(const Plan& plan)
      : grid(unsigned(plan.grid.x), unsigned(plan.grid.y), unsigned(plan.grid.z)),
        block(unsigned(plan.block.x), unsigned(plan.block.y), unsigned(plan.block.z)),
        shared(static_cast<std::size_t>(plan.dynamic_shared)),
        basis(plan.basis) {}
  dim3 grid;
  dim3 block;
  std::size_t shared = 0;
  Basis basis = Basis::kModel;
};

// A launch to check. The kernel's opt-ins are read from the driver.
struct Proposal {
  Extent grid = 1;
  Extent block = 1;
  Number shared = 0;
  std::optional<Extent> cluster = std::nullopt;
  bool cooperative = false;
};

// True only when the launch is known to be accepted. A plain acceptance leaves the names empty.
struct GPUPROBE_API LaunchVerdict : CheckResult {
  explicit operator bool() const { return verdict == Verdict::kOk; }
  // The findings and what was not checked, for people.
  std::string text() const;
};

class Binding;
class BoundKernel;

namespace detail {

// Opts the kernel into this much dynamic shared memory, and says whether that worked.
GPUPROBE_API bool make_room(const Binding& binding, Bytes dynamic_shared);
GPUPROBE_API Result<LaunchConfig> configure(const Binding& binding, Workload work);

// Null where the kernel cannot be bound. It lasts until this thread's next call.
GPUPROBE_API const BoundKernel* find_bound(const KernelRef& kernel);
GPUPROBE_API Error why_unbound();

}  // namespace detail

// A kernel in the context that was current when it was bound. It answers by itself, and its answers
// change only at refresh(). Thread-safe; copies share their state.
class GPUPROBE_API BoundKernel {
 public:
  explicit BoundKernel(std::shared_ptr<Binding> binding);

  // Raises the kernel's shared-memory opt-in if the launch needs that. It does not allocate or
  // lock, and calls the driver only for more dynamic shared memory than was reserved.
  [[gnu::always_inline]] Result<LaunchConfig> configure(const Workload& work) const {
    Plan plan;
    if (shortcuts_->load(std::memory_order_acquire)->plan(work, plan) &&
        (plan.dynamic_shared == 0 ||
         plan.dynamic_shared <= reserved_->load(std::memory_order_acquire) ||
         detail::make_room(*binding_, plan.dynamic_shared))) {
      return LaunchConfig(plan);
    }
    return detail::configure(*binding_, work);
  }
  // Opts into this much dynamic shared memory now, and takes the program's word that it will not
  // lower the opt-in, so that configure() need not ask the driver each time.
  Result<> reserve_shared(Number bytes) const;
  LaunchVerdict check(const Proposal& launch) const;
  // Takes up what was stored since. If that fails, the answers stay as they were.
  Result<> refresh() const;

  // Its `id` is empty if its code could not be identified.
  const Kernel& kernel() const;
  const Profile& gpu() const;
  // Where its stored values came from, or why there are none.
  std::string store() const;

 private:
  std::shared_ptr<Binding> binding_;
  const std::atomic<const Shortcuts*>* shortcuts_;
  const std::atomic<Bytes>* reserved_;
};

// Asks the service once. A daemon that is away or hangs costs half a second, and then the model
// answers.
GPUPROBE_API Result<BoundKernel> bind(const KernelRef& kernel);

// These bind on first use, and again when the context or the module has changed.
[[gnu::always_inline]] inline Result<LaunchConfig> configure(const KernelRef& kernel,
                                                             const Workload& work) {
  const BoundKernel* bound = detail::find_bound(kernel);
  if (bound == nullptr) return detail::why_unbound();
  return bound->configure(work);
}
GPUPROBE_API LaunchVerdict check(const KernelRef& kernel, const Proposal& launch);
// Refreshes the kernels that those two have bound.
GPUPROBE_API Result<> refresh();

}  // namespace gpuprobe
