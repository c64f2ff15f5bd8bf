// Gets the values of a stored spec that are safe on the current GPU.
#pragma once

#include <gpuprobe/detail/same_headers.hpp>
#include <gpuprobe/kernel_ref.hpp>
#include <gpuprobe/types/basic.hpp>
#include <gpuprobe/types/verdict.hpp>

namespace gpuprobe {

// A spec's values that are known to launch on the GPU that they were looked up for. Thread-safe.
struct GPUPROBE_API SafeValues {
  Values values;
  // The launch that the spec's expressions give for these values.
  Launch launch;
  Basis basis = Basis::kModel;
  // The daemon, database or file that answered.
  std::string store;
  // The launches of the spec's other kernels. Each one's `kernel` is the name of its table.
  std::vector<Launch> other_launches;
  // The memory that the values were solved for, and cudaLimitStackSize at that moment.
  Bytes free_memory = 0;
  Bytes stack_limit = 0;

  // Throws std::out_of_range if the spec has no such parameter.
  std::int64_t at(const std::string& parameter) const { return values.at(parameter); }
  std::size_t dynamic_shared() const { return static_cast<std::size_t>(launch.dynamic_shared); }

  // Raises the kernel's opt-ins to what the launch needs. It fails, and changes nothing, if the
  // loaded kernel has outgrown its spec: in shared memory, in registers, or with a stack whose
  // reserve would not fit beside the spec's allocations.
  Result<> apply(const KernelRef& kernel) const;
  // The same for the kernel that the spec describes under [kernels.NAME].
  Result<> apply(const KernelRef& kernel, const std::string& name) const;
};
GPUPROBE_LAYOUT(SafeValues, values, launch, basis, store, other_launches, free_memory, stack_limit)

namespace detail {
constexpr Fingerprint kLookupFingerprint = fingerprint<Error, Result<>, KernelRef, SafeValues>();
GPUPROBE_API Result<SafeValues> lookup(const std::string& name, std::optional<Count> elements);
}  // namespace detail

// The same as lookup(), for programs without the CUDA runtime. This thread must have a context.
[[gnu::always_inline]] inline Result<SafeValues> lookup_in_context(
    const std::string& name, std::optional<Count> elements = std::nullopt) {
  if (!detail::same_headers<detail::kLookupFingerprint>()) return detail::other_headers();
  return detail::lookup(name, elements);
}

GPUPROBE_API bool thread_has_context();

// Solves a stored spec for the current device and the memory that is free now, so call it before
// allocating what the spec counts. Each call asks the store, and gives up after five seconds.
// `elements` picks among values that were stored for one problem size. It fails if the store is
// away, has no such spec, or knows no values that launch on this GPU.
inline Result<SafeValues> lookup(const std::string& name,
                                 std::optional<Count> elements = std::nullopt) {
  // Only the program's own runtime knows which device it means to use.
  if (!thread_has_context()) {
    const bool had_error = cudaPeekAtLastError() != cudaSuccess;
    if (const cudaError_t error = cudaFree(nullptr); error != cudaSuccess) {
      if (!had_error) cudaGetLastError();
      return Error{ErrorKind::kUnavailable,
                   std::string("CUDA cannot start: ") + cudaGetErrorString(error)};
    }
  }
  return lookup_in_context(name, elements);
}

}  // namespace gpuprobe
