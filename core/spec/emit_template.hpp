#pragma once

#include <string_view>

namespace gpuprobe {

// The emitted header cannot call core/rules, so it restates them. tests/params checks that the two
// give the same answers across the catalog. Each @NAME@ is filled in by emit.cpp.
constexpr std::string_view kHeaderTemplate =
    R"(// Written by `gpuprobe fit --emit`. Change the spec and run that again instead of editing this.
//
//   const auto fit = @NAMESPACE@::fit();  // for the current device, before allocating
//   if (!fit.found) { /* no values are known to launch here */ }
//   @NAMESPACE@::apply(fit, kernel);      // checks the kernel, and sets its shared-memory opt-in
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

// The spec's [kernel] is number 0, and its other kernels follow.
const int kernel_count = @KERNEL_COUNT@;

struct Fit {
  bool found;
  Values values;
  Integer dynamic_shared;
  Integer opt_in;  // 0 where none is needed
  bool stored;     // the values were pinned or tuned, and not solved for
  Integer largest_stack;  // that any kernel can have with these values
  struct {
    Integer threads, dynamic_shared;
  } launches[kernel_count];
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
  bool has_grid, has_block, has_cluster, cooperative, non_portable_cluster;
  Integer dynamic_shared, global_memory, grid[3], block[3], cluster[3];
};
// What the program holds whatever the values are. `library` is for printf and malloc.
struct Memory {
  Integer fixed, library, stack;
};
struct Program {
  Kernel kernels[kernel_count];
  Memory memory;
};

inline bool program_for(Integer sm, Program* program) {
  switch (sm) {
@KNOWN_ARCHITECTURES@    default: break;
  }
@OTHER_ARCHITECTURES@}

inline bool launches(const Device& d, const Kernel& k, const Launch& l) {
  const bool has_grid = l.has_grid, has_block = l.has_block, has_cluster = l.has_cluster;
  const bool cooperative = l.cooperative, non_portable_cluster = l.non_portable_cluster;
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

  if (k.stack > @LARGEST_STACK@) return false;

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

// The driver reserves a padded stack for every thread that could be resident.
inline Integer stack_reserve(Integer stack, Integer threads) {
  return round_up((round_up(stack, @STACK_ALIGNMENT@) + @STACK_PADDING@) * threads, @PAGE@);
}

// Tries values for the parameters on one device.
struct Solver {
  Device d;
  Integer stack_limit;  // whose reserve the context has already taken
  Program program;

  // Fills in `fit` if the values meet the constraints and launch.
  bool attempt(const Integer* p, Fit* fit) {
    Kernel* k = program.kernels;
    Launch l[kernel_count] = {
@LAUNCHES@    };
@COSTS@    Integer stack = most(program.memory.stack, stack_limit);
    for (int i = 0; i < kernel_count; ++i) {
      if (!launches(d, k[i], l[i])) return false;
      stack = most(stack, k[i].stack);
    }
    if (l[0].global_memory > d.available_memory) return false;
    const Integer threads = d.multiprocessors * d.max_threads_per_multiprocessor;
    const Integer needed =
        round_up(l[0].global_memory, @PAGE@) + program.memory.fixed +
        (program.memory.library * most(threads, @H100_THREADS@) + @H100_THREADS@ - 1) / @H100_THREADS@ +
        stack_reserve(stack, threads) - stack_reserve(stack_limit, threads);
    const Integer spare = d.available_memory - needed - @UNUSABLE@;
    if (needed > 0 && spare < 0) return false;

    const Integer without_opt_in = most(0, d.shared_per_block - most(k[0].static_shared, 0));
    fit->found = true;
    fit->values = Values{@POINT@};
    fit->dynamic_shared = l[0].dynamic_shared;
    fit->opt_in = l[0].dynamic_shared > without_opt_in ? l[0].dynamic_shared : 0;
    fit->largest_stack = round_up(stack, @STACK_ALIGNMENT@) +
        most(0, spare - @PAGE@) / most(threads, 1) / @STACK_ALIGNMENT@ * @STACK_ALIGNMENT@;
    for (int i = 0; i < kernel_count; ++i) {
      fit->launches[i].threads = l[i].block[0] * l[i].block[1] * l[i].block[2];
      fit->launches[i].dynamic_shared = l[i].dynamic_shared;
    }
    return true;
  }
};

const int parameter_count = @PARAMETER_COUNT@;

// The values that were stored for a kind of GPU and a range of problem sizes. Its pins and tuned
// values, best first, and its bans are lists of rows of `stored_rows`. A row is a mask of the
// parameters that it gives, and then a value for each parameter. A row of zeros ends a list.
struct Stored {
  const char* model;  // empty for any
  Integer sm;         // 0 for any
  int first_size_class, last_size_class, choices, bans;
};

inline const Integer* stored_row(int index) {
  static const Integer stored_rows[][parameter_count + 1] = {
@STORED_ROWS@  };
  return stored_rows[index];
}

inline char lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c; }

// Moves both texts past their next word, if it is the same in any case.
inline bool take_word(const char*& name, const char*& word) {
  int i = 0;
  while (word[i] > ' ' && lower(name[i]) == word[i]) ++i;
  if (i == 0 || word[i] > ' ' || name[i] > ' ') return false;
  name += i, word += i;
  return true;
}

inline bool is_model(const char* name, const char* model) {
  for (;;) {
    while (*name == ' ') ++name;
    while (*model == ' ') ++model;
    const char *maker = "nvidia", *brand = "geforce";
    if (!take_word(name, model) && !take_word(name, maker) && !take_word(name, brand)) {
      return *name == 0 && *model == 0;
    }
  }
}

inline const Stored& stored_for(const char* name, Integer sm, Integer elements) {
  static const Stored all[] = {
@STORED@  };
  int size_class = elements < 0 ? -1 : 0;
  for (; elements > 0; elements >>= 1) ++size_class;
  for (const Stored* one = all;; ++one) {
    if ((*one->model == 0 || is_model(name, one->model)) && (one->sm == 0 || one->sm == sm) &&
        size_class >= one->first_size_class && size_class <= one->last_size_class) return *one;
  }
}

inline bool is_banned(const Stored& stored, const Integer* p) {
  for (int index = stored.bans; stored_row(index)[0] != 0; ++index) {
    const Integer* ban = stored_row(index);
    int i = 0;
    while (i < parameter_count && ((ban[0] >> i & 1) == 0 || ban[i + 1] == p[i])) ++i;
    if (i == parameter_count) return true;
  }
  return false;
}

inline Fit solve(const Device& d, const char* name, Integer elements, Integer stack_limit) {
  Fit best = Fit(), candidate = Fit();
  Solver solver = {d, stack_limit, Program()};
  if (!program_for(d.sm, &solver.program)) return best;
  const Stored& stored = stored_for(name, d.sm, elements);
  for (int index = stored.choices; stored_row(index)[0] != 0; ++index) {
    best.stored = solver.attempt(stored_row(index) + 1, &best);
    if (best.stored) return best;
  }
  Integer p[parameter_count] = {};
@LOOPS@  {
    if (!solver.attempt(p, &candidate) || is_banned(stored, p)) continue;
@COMPARE@    best = candidate;
@FINISH@  }
  return best;
}

}  // namespace detail

// `name` is the device's, and `elements` the problem's size. They choose among stored values.
inline Fit fit(const Device& device, const char* name = "", Integer elements = -1) {
  return detail::solve(device, name, elements, @DEFAULT_STACK@);
}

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

inline Fit fit(Integer elements = -1) {
  Device device;
  size_t stack_limit = 0;
  if (query(&device) != cudaSuccess) return Fit();
  if (cudaDeviceGetLimit(&stack_limit, cudaLimitStackSize) != cudaSuccess) return Fit();
  const char* name = "";
@READ_NAME@  return detail::solve(device, name, elements, (Integer)stack_limit);
}

namespace detail {
inline cudaError_t apply(const Fit& fit, const void* kernel, int index) {
  static const bool non_portable_cluster[] = {@NON_PORTABLE@};
  if (!fit.found) return cudaErrorInvalidValue;
  cudaFuncAttributes now;
  cudaError_t error = cudaFuncGetAttributes(&now, kernel);
  if (error != cudaSuccess) return error;
  if (now.maxThreadsPerBlock < fit.launches[index].threads) return cudaErrorLaunchOutOfResources;
  if ((Integer)now.localSizeBytes > fit.largest_stack) return cudaErrorMemoryAllocation;
  if (now.maxDynamicSharedSizeBytes < fit.launches[index].dynamic_shared) {
    error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 (int)fit.launches[index].dynamic_shared);
  }
  if (error != cudaSuccess || !non_portable_cluster[index]) return error;
  // cudaFuncAttributeNonPortableClusterSizeAllowed, which older toolkits lack.
  return cudaFuncSetAttribute(kernel, (cudaFuncAttribute)14, 1);
}
}  // namespace detail

// Raises the kernel's opt-in to what the values need, and never lowers it. It returns an error if
// the kernel has outgrown its spec and could not run with them.
template <class Function>
cudaError_t apply(const Fit& fit, Function* kernel) {
  return detail::apply(fit, (const void*)kernel, 0);
}

// The same for one of the spec's other kernels, by the name of its table.
template <class Function>
cudaError_t apply(const Fit& fit, Function* kernel, const char* name) {
  static const char* const names[] = {@KERNEL_NAMES@};
  for (int index = 1; index < kernel_count; ++index) {
    int i = 0;
    while (name[i] != 0 && name[i] == names[index][i]) ++i;
    if (name[i] == names[index][i]) return detail::apply(fit, (const void*)kernel, index);
  }
  return cudaErrorInvalidValue;
}
#endif

}  // namespace @NAMESPACE@
)";

}  // namespace gpuprobe
