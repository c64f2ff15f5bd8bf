#pragma once

#include <string_view>

namespace gpuprobe {

// The emitted header cannot call core/rules, so it restates them; tests/params holds the two to
// the same answers on the whole catalog. Each @NAME@ is filled in by emit.cpp.
constexpr std::string_view kHeaderTemplate =
    R"(// Written by `gpuprobe fit --emit`. Change the spec and run that again instead of editing this.
//
//   const auto fit = @NAMESPACE@::fit();  // for the current device, before allocating
//   if (!fit.found) { /* no values are known to launch here */ }
//   @NAMESPACE@::apply(fit, kernel);      // sets the shared-memory opt-in
#pragma once

namespace @NAMESPACE@ {

typedef long long Integer;

struct Device {
  Integer sm;  // 86 for compute capability 8.6
  Integer multiprocessors;
  Integer available_memory;  // free, once the context exists
  Integer shared_per_block;
  Integer shared_per_block_optin;
  Integer shared_per_multiprocessor;
  Integer reserved_shared_per_block;
  Integer registers_per_block;
  Integer registers_per_multiprocessor;
  Integer max_threads_per_multiprocessor;
  Integer max_blocks_per_multiprocessor;
  Integer max_grid_x;
  Integer cooperative_launch;
  Integer cluster_launch;
};

struct Values {
@FIELDS@};

struct Fit {
  bool found;
  Values values;
  Integer dynamic_shared;
  Integer opt_in;  // 0 where none is needed
};

namespace detail {

// Python's operators. No expression of the spec overflows or divides by zero.
inline Integer rem(Integer a, Integer b) {
  const Integer r = b == -1 ? 0 : a % b;
  return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}
inline Integer quot(Integer a, Integer b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
inline Integer power(Integer a, Integer b) {
  return b == 0 ? 1 : (b > 1 ? power(a * a, b / 2) : 1) * (b % 2 ? a : 1);
}
inline Integer left(Integer a, Integer b) { return a ? (Integer)((unsigned long long)a << b) : 0; }
inline Integer right(Integer a, Integer b) { return a >> (b < 63 ? b : 63); }
inline Integer least(Integer a, Integer b) { return a < b ? a : b; }
inline Integer most(Integer a, Integer b) { return a < b ? b : a; }
template <class Later>
Integer either(Integer a, Later b) { return a ? a : b(); }
inline Integer round_up(Integer a, Integer unit) { return (a + unit - 1) / unit * unit; }

// -1 is unknown, or not set.
struct Kernel {
  Integer registers, static_shared, stack, launch_bounds, max_blocks, large_static;
};
struct Launch {
  Integer dynamic_shared, global_memory, grid[3], block[3], cluster[3];
};

inline bool kernel_for(Integer sm, Kernel* kernel) {
  switch (sm) {
@KERNELS@  }
}

inline bool launches(const Device& d, const Kernel& k, const Launch& l) {
  const bool has_grid = @HAS_GRID@, has_block = @HAS_BLOCK@, has_cluster = @HAS_CLUSTER@;
  const bool cooperative = @COOPERATIVE@, non_portable_cluster = @NON_PORTABLE@;
  for (int axis = 0; axis < 3; ++axis) {
    if (l.grid[axis] < 1 || l.grid[axis] > (axis == 0 ? d.max_grid_x : 65535)) return false;
    if (l.block[axis] < 1 || l.block[axis] > (axis == 2 ? 64 : 1024)) return false;
    if (l.cluster[axis] < 1 || l.cluster[axis] > 16) return false;
    if (has_grid && l.grid[axis] % l.cluster[axis] != 0) return false;
  }
  const Integer threads = l.block[0] * l.block[1] * l.block[2];
  const Integer warps = (threads + 31) / 32;
  if (threads > 1024 || (has_block && k.launch_bounds >= 0 && threads > k.launch_bounds)) return false;

  const Integer most_registers = d.sm <= 30 ? 63 : 255;
  if (k.registers > most_registers) return false;
  const Integer per_warp =
      round_up((k.registers < 0 ? most_registers : k.registers) * 32, d.sm < 30 ? 64 : 256);
  const bool compiler_ensures_registers = k.registers < 0 && k.launch_bounds >= 0;
  if (has_block && !compiler_ensures_registers &&
      round_up(warps, d.sm < 30 ? 2 : 4) * per_warp > d.registers_per_block) return false;

  if (k.static_shared < 0 && (l.dynamic_shared > 0 || cooperative)) return false;
  if (k.static_shared > (k.large_static ? d.shared_per_block_optin : d.shared_per_block)) return false;
  if (l.dynamic_shared > d.shared_per_block_optin - most(k.static_shared, 0)) return false;

  // The driver reserves a padded stack for every thread that could be resident.
  if (k.stack > 523264) return false;
  const Integer extra_stack = k.stack > 1024 ? k.stack + 768 - 1024 : 0;
  const Integer reserve = extra_stack * d.multiprocessors * d.max_threads_per_multiprocessor;
  if (l.global_memory > d.available_memory - reserve) return false;

  const Integer cluster = l.cluster[0] * l.cluster[1] * l.cluster[2];
  const bool wide = non_portable_cluster && (d.sm == 90 || d.sm == 100) && d.multiprocessors >= 132;
  if (has_cluster && (!d.cluster_launch || cluster > (wide ? 16 : 8))) return false;
  if (has_cluster && cluster > d.multiprocessors) return false;

  if (!cooperative) return true;
  if (!d.cooperative_launch || !has_grid || !has_block) return false;
  if (round_up(warps, 4) * per_warp > d.registers_per_block) return false;
  Integer resident = least(d.max_threads_per_multiprocessor / 32 / warps,
                           least(d.max_blocks_per_multiprocessor, k.max_blocks));
  const Integer parts = d.sm == 60 ? 2 : 4;
  if (per_warp > 0) {
    resident = least(resident, d.registers_per_multiprocessor / (parts * per_warp) * parts / warps);
  }
  const Integer shared = round_up(k.static_shared + l.dynamic_shared + d.reserved_shared_per_block,
                                  d.sm < 80 ? 256 : 128);
  if (shared > 0) resident = least(resident, d.shared_per_multiprocessor / shared);
  Integer room = resident * d.multiprocessors;
  if (has_cluster) room = cluster > 8 ? 0 : least(resident, 8) * d.multiprocessors / 2;
  return l.grid[0] * l.grid[1] * l.grid[2] <= room;
}

inline Fit solve(const Device& d) {
  Fit best = Fit();
  Kernel k;
  if (!kernel_for(d.sm, &k)) return best;
  Launch l = {0, 0, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}};
@LOOPS@  {
@COSTS@    if (!launches(d, k, l)) continue;
@COMPARE@    const bool opt_in = l.dynamic_shared > most(0, d.shared_per_block - most(k.static_shared, 0));
    best = Fit{true, {@POINT@}, l.dynamic_shared, opt_in ? l.dynamic_shared : 0};
@FINISH@  }
  return best;
}

}  // namespace detail

inline Fit fit(const Device& device) { return detail::solve(device); }

#ifdef CUDART_VERSION
// Describes the current device, and makes its context if there is none.
inline cudaError_t query(Device* d) {
  int ordinal = 0;
  size_t free_memory = 0, total_memory = 0;
  cudaError_t error = cudaGetDevice(&ordinal);
  if (error == cudaSuccess) error = cudaMemGetInfo(&free_memory, &total_memory);
  // By number, since older toolkits lack some of the names.
  const auto attribute = [&](int number, int since_cuda) -> Integer {
    int value = 0;
    if (error != cudaSuccess || CUDART_VERSION < since_cuda) return 0;
    error = cudaDeviceGetAttribute(&value, (cudaDeviceAttr)number, ordinal);
    return value;
  };
  d->sm = attribute(75, 0) * 10 + attribute(76, 0);
  d->multiprocessors = attribute(16, 0);
  d->available_memory = detail::most(0, (Integer)free_memory - @HEADROOM@);
  d->shared_per_block = attribute(8, 0);
  d->shared_per_block_optin = detail::most(d->shared_per_block, attribute(97, 9000));
  d->shared_per_multiprocessor = attribute(81, 0);
  d->reserved_shared_per_block = attribute(111, 11000);
  d->registers_per_block = attribute(12, 0);
  d->registers_per_multiprocessor = attribute(82, 0);
  d->max_threads_per_multiprocessor = attribute(39, 0);
  d->max_blocks_per_multiprocessor = CUDART_VERSION < 11000 ? 16 : attribute(106, 11000);
  d->max_grid_x = attribute(5, 0);
  d->cooperative_launch = attribute(95, 9000);
  d->cluster_launch = d->sm >= 90 ? attribute(120, 11080) : 0;
  return error;
}

inline Fit fit() {
  Device device;
  return query(&device) == cudaSuccess ? fit(device) : Fit();
}

// Raises the kernel's opt-in to what the values need. It never lowers it.
template <class Function>
cudaError_t apply(const Fit& fit, Function* kernel) {
  if (!fit.found) return cudaErrorInvalidValue;
  cudaFuncAttributes now;
  cudaError_t error = cudaFuncGetAttributes(&now, (const void*)kernel);
  if (error == cudaSuccess && now.maxDynamicSharedSizeBytes < fit.dynamic_shared) {
    error = cudaFuncSetAttribute((const void*)kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 (int)fit.dynamic_shared);
  }
@ALLOW_CLUSTER@  return error;
}
#endif

}  // namespace @NAMESPACE@
)";

}  // namespace gpuprobe
