// Chooses and checks launches of loaded kernels. Every function here is thread-safe, may be called
// during stream capture, and leaves CUDA's last error as it was.
#pragma once

#include <any>
#include <gpuprobe/detail/same_headers.hpp>
#include <gpuprobe/detail/shortcuts.hpp>
#include <gpuprobe/kernel_ref.hpp>
#include <gpuprobe/types/verdict.hpp>
#include <limits>

namespace gpuprobe {

// A count that can be written as any integer type, with no narrowing error inside braces.
struct Number {
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  constexpr Number(Integer number) : value(static_cast<Count>(number)) {
    if (std::is_unsigned_v<Integer> && value < 0) value = std::numeric_limits<Count>::max();
  }
  constexpr operator Count() const { return value; }

  Count value;
};

// A size of up to three dimensions: n, {width, height}, {width, height, depth} or a dim3.
struct Extent : Dim3 {
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  constexpr Extent(Integer length) : Dim3{Number(length)} {}
  constexpr Extent(Number width, Number height, Number depth = 1) : Dim3{width, height, depth} {}
  Extent(const dim3& size) : Dim3{size.x, size.y, size.z} {}
  constexpr Extent(const Dim3& size) : Dim3(size) {}
};

// What configure() is asked to cover, with one thread for each element, and what the kernel demands
// of its launch. A constraint of 0 is not set.
struct Workload {
  Extent elements = 0;
  // The threads of a block must be a multiple of this.
  Number multiple_of = 0;
  // The most threads that a block may have.
  Number max_block = 0;
  // Dynamic shared memory is shared_per_block + shared_per_thread * threads.
  Number shared_per_thread = 0;
  Number shared_per_block = 0;
  // The kernel loops over its elements, so the grid need not cover them.
  bool grid_stride = false;
  // Every block must be resident at once.
  bool cooperative = false;
  // Allows blocks that are not powers of two.
  bool any_block_size = false;
};
GPUPROBE_LAYOUT(Workload, elements, multiple_of, max_block, shared_per_thread, shared_per_block,
                grid_stride, cooperative, any_block_size)

// What to launch: kernel<<<grid, block, shared>>>(...).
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
  // Whether the block size was pinned, measured, transferred from another GPU or size, or modelled.
  Basis basis = Basis::kModel;
};
GPUPROBE_LAYOUT(LaunchConfig, grid, block, shared, basis)

// A launch for check() to judge. The kernel's opt-ins are read from the driver.
struct Proposal {
  Extent grid = 1;
  Extent block = 1;
  Number shared = 0;
  std::optional<Extent> cluster = std::nullopt;
  bool cooperative = false;
};
GPUPROBE_LAYOUT(Proposal, grid, block, shared, cluster, cooperative)

// True only when the launch is known to be accepted, so it is false for "unknown" too. When there
// is nothing to report, `gpu` and `kernel` may be left empty to save time.
struct GPUPROBE_API LaunchVerdict : CheckResult {
  explicit operator bool() const { return verdict == Verdict::kOk; }
  // The findings and what was not checked, for people.
  std::string text() const {
    return detail::same_headers<detail::fingerprint<CheckResult>()>() ? report()
                                                                      : detail::kOtherHeaders;
  }

 private:
  std::string report() const;
};

GPUPROBE_LAYOUT(Shortcuts, answers, blocks, shapes, max_grid, multiprocessors, exact_residency,
                picks)

class Binding;
class BoundKernel;
struct Kernel;
struct Profile;

// What the inline functions below call in the library. Programs do not use these.
namespace detail {

// The part of a Binding that configure() reads, with atomic loads.
struct FastPath {
  const Shortcuts* shortcuts = nullptr;
  Bytes reserved_shared = 0;
};
GPUPROBE_LAYOUT(FastPath, shortcuts, reserved_shared)

// Opts the kernel into this much dynamic shared memory, and says whether that worked.
GPUPROBE_API bool opt_in(const Binding& binding, Bytes dynamic_shared);
GPUPROBE_API Result<LaunchConfig> configure(const Binding& binding, Workload work);

// Binds the kernel unless it is bound already. The pointer lasts until this thread's next call. It
// is null if the kernel cannot be bound, and why_unbound() then gives the reason.
GPUPROBE_API const BoundKernel* find_or_bind(const KernelRef& kernel);
GPUPROBE_API Error why_unbound();
GPUPROBE_API Result<BoundKernel> bind(const KernelRef& kernel);
GPUPROBE_API LaunchVerdict check(const KernelRef& kernel, const Proposal& launch);

}  // namespace detail

// A kernel in the context that was current when it was bound. It answers without the service, and
// its answers change only at refresh(). Copies share their state. Bind again after a change of
// device or a reset, and do not use it after its module is unloaded.
class GPUPROBE_API BoundKernel {
 public:
  // Programs get one from bind(). `owner` keeps the binding alive.
  BoundKernel(Binding& binding, std::any owner);

  // Gives a launch that check() accepts, and raises the kernel's shared-memory opt-in if the launch
  // needs that. It fails if the workload is empty, too large for a grid, or met by no block.
  // It does not allocate or lock. It calls the driver only for clusters, cooperative launches and
  // more dynamic shared memory than was reserved.
  [[gnu::always_inline]] Result<LaunchConfig> configure(const Workload& work) const {
    Plan plan;
    if (__atomic_load_n(&fast_->shortcuts, __ATOMIC_ACQUIRE)->plan(work, plan) &&
        (plan.dynamic_shared == 0 ||
         plan.dynamic_shared <= __atomic_load_n(&fast_->reserved_shared, __ATOMIC_ACQUIRE) ||
         detail::opt_in(*binding_, plan.dynamic_shared))) {
      return LaunchConfig(plan);
    }
    return detail::configure(*binding_, work);
  }
  // Opts into this much dynamic shared memory now. The program promises not to lower the opt-in, so
  // that configure() need not ask the driver each time.
  Result<> reserve_shared(Number bytes) const;
  // Says whether the driver would accept the launch. It changes none of the kernel's attributes.
  LaunchVerdict check(const Proposal& launch) const;
  // Reads the values that were stored since. If that fails, the answers stay as they were.
  Result<> refresh() const;

  // The kernel's resources and its GPU's limits. Include <gpuprobe/gpuprobe.hpp> for their types.
  // The kernel's `id` is empty if its code could not be identified.
  template <class Type = Kernel>
  const Type& kernel() const {
    return if_same_headers<Type>(stored_kernel());
  }
  template <class Type = Profile>
  const Type& gpu() const {
    return if_same_headers<Type>(stored_gpu());
  }
  // The daemon, database or file that its stored values came from, or why there are none.
  std::string store() const;

 private:
  const Kernel& stored_kernel() const;
  const Profile& stored_gpu() const;
  template <class Type>
  static const Type& if_same_headers(const Type& value) {
    if (!detail::same_headers<detail::fingerprint<Type>()>()) detail::exit_for_other_headers();
    return value;
  }

  Binding* binding_;
  const detail::FastPath* fast_;
  // Holds a std::shared_ptr to the Binding, whose own header is slow to compile.
  std::any owner_;
};

namespace detail {
// The shortcuts hold indexes into kBlockSizes, so that table is part of what must agree.
constexpr Fingerprint kLaunchFingerprint =
    mix(fingerprint<Error, KernelRef, Result<BoundKernel>, FastPath, Shortcuts, Workload,
                    LaunchConfig, Proposal, LaunchVerdict>(),
        kBlockSizes);
}  // namespace detail

// Reads the kernel from the driver, and asks the store once for its values. It fails if CUDA cannot
// load the kernel. If a daemon is away or hangs, it waits half a second and then uses the model.
[[gnu::always_inline]] inline Result<BoundKernel> bind(const KernelRef& kernel) {
  if (!detail::same_headers<detail::kLaunchFingerprint>()) return detail::other_headers();
  return detail::bind(kernel);
}

// These two bind the kernel at its first use, and again when the context or the module has changed.
// If it cannot be bound, configure() fails and check() says "unknown".
[[gnu::always_inline]] inline Result<LaunchConfig> configure(const KernelRef& kernel,
                                                             const Workload& work) {
  if (!detail::same_headers<detail::kLaunchFingerprint>()) return detail::other_headers();
  const BoundKernel* bound = detail::find_or_bind(kernel);
  if (bound == nullptr) return detail::why_unbound();
  return bound->configure(work);
}
[[gnu::always_inline]] inline LaunchVerdict check(const KernelRef& kernel, const Proposal& launch) {
  if (detail::same_headers<detail::kLaunchFingerprint>()) return detail::check(kernel, launch);
  LaunchVerdict unknown;
  unknown.unchecked.emplace_back(detail::kOtherHeaders);
  return unknown;
}
// Refreshes every kernel that those two have bound.
GPUPROBE_API Result<> refresh();

}  // namespace gpuprobe
