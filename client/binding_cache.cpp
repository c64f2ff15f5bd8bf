// configure() and check() by function pointer or handle.
#include <algorithm>
#include <map>

#include "client/binding.hpp"
#include "core/base/try.hpp"
#include "cuda/devices.hpp"

namespace gpuprobe {
namespace {

// One binding for each kernel and context, so that every thread gets the same answers.
class SharedBindings {
 public:
  Result<std::shared_ptr<Binding>> find(const KernelRef& kernel) {
    const Key key{kernel.function().handle, context_id()};
    std::unique_lock lock(mutex_);
    if (const auto known = current(key, kernel)) return known;
    lock.unlock();
    std::shared_ptr<Binding> made = GPUPROBE_TRY(Binding::make(kernel));
    lock.lock();
    if (const auto known = current(key, kernel)) return known;
    // Context ids only grow, so the bindings of the oldest context are the likeliest to be dead.
    if (bindings_.size() >= kMostBindings) {
      bindings_.erase(std::min_element(
          bindings_.begin(), bindings_.end(),
          [](const auto& a, const auto& b) { return a.first.second < b.first.second; }));
    }
    return bindings_[key] = std::move(made);
  }

  std::vector<std::shared_ptr<Binding>> all() {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<Binding>> copy;
    for (const auto& [key, binding] : bindings_) copy.push_back(binding);
    return copy;
  }

 private:
  using Key = std::pair<void*, unsigned long long>;
  static constexpr std::size_t kMostBindings = 8192;

  std::shared_ptr<Binding> current(const Key& key, const KernelRef& kernel) const {
    const auto found = bindings_.find(key);
    return found != bindings_.end() && found->second->is_current(kernel.function()) ? found->second
                                                                                    : nullptr;
  }

  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Binding>> bindings_;
};

SharedBindings& shared_bindings() {
  // Never destroyed, since other threads may launch while the process exits.
  static auto* const bindings = new SharedBindings;
  return *bindings;
}

thread_local Error last_failure;

// Each thread keeps the bindings that it used last, and reaches them without a lock.
struct RecentBinding {
  void* handle = nullptr;
  const Binding* binding = nullptr;
  std::optional<BoundKernel> bound;
};

// Null if the kernel cannot be bound, with the reason in last_failure.
[[gnu::always_inline]] inline const RecentBinding* find_recent(const KernelRef& kernel) {
  constexpr int kSlotBits = 8;
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  thread_local std::array<RecentBinding, 1 << kSlotBits> slots;
  const gpuprobe_function& origin = kernel.function();
  RecentBinding& slot =
      slots[(reinterpret_cast<std::uintptr_t>(origin.handle) * kGoldenRatio) >> (64 - kSlotBits)];
  if (slot.handle == origin.handle && slot.bound && slot.binding->is_current(origin)) return &slot;
  const Result<std::shared_ptr<Binding>> found = shared_bindings().find(kernel);
  if (!found) {
    last_failure = found.error();
    return nullptr;
  }
  slot = {origin.handle, found->get(), BoundKernel(**found, *found)};
  return &slot;
}

}  // namespace

const BoundKernel* detail::find_or_bind(const KernelRef& kernel) {
  const RecentBinding* recent = find_recent(kernel);
  return recent != nullptr && recent->bound ? &*recent->bound : nullptr;
}

Error detail::why_unbound() { return last_failure; }

LaunchVerdict detail::check(const KernelRef& kernel, const Proposal& launch) {
  const RecentBinding* recent = find_recent(kernel);
  if (recent == nullptr) return unknown_because(last_failure);
  LaunchVerdict verdict = recent->binding->check(launch);
  // Only a check notices new cluster dimensions. It then says "unknown", and the kernel is bound
  // again.
  if (verdict.verdict == Verdict::kUnknown && !recent->binding->is_current(kernel.function())) {
    recent = find_recent(kernel);
    verdict = recent != nullptr ? recent->binding->check(launch) : unknown_because(last_failure);
  }
  return verdict;
}

Result<> refresh() {
  for (const std::shared_ptr<Binding>& binding : shared_bindings().all())
    GPUPROBE_TRY(binding->refresh());
  return {};
}

}  // namespace gpuprobe
