// The way from a facade to a stand-in.
#include <pthread.h>

#include <atomic>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "run/dry/calls/calls.hpp"
#include "run/dry/libraries/library_calls.hpp"
#include "run/dry/loader/slot.hpp"

// Asks gpuprobe_dry_route where the slot leads, and jumps there with the caller's arguments. No
// stand-in reads an argument from a floating-point register, so those are not saved.
#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl gpuprobe_dry_enter
  .type gpuprobe_dry_enter, @function
gpuprobe_dry_enter:
  push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9; push %rax
  mov %r11, %rdi
  call gpuprobe_dry_route
  mov %rax, %r11
  pop %rax; pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi
  jmp *%r11
  .popsection
)");
#elif defined(__aarch64__)
asm(R"(
  .pushsection .text
  .globl gpuprobe_dry_enter
  .type gpuprobe_dry_enter, %function
gpuprobe_dry_enter:
  hint #34
  stp x0, x1, [sp, #-80]!; stp x2, x3, [sp, #16]; stp x4, x5, [sp, #32]
  stp x6, x7, [sp, #48]; stp x8, x30, [sp, #64]
  mov x0, x16
  bl gpuprobe_dry_route
  mov x16, x0
  ldp x8, x30, [sp, #64]; ldp x6, x7, [sp, #48]; ldp x4, x5, [sp, #32]
  ldp x2, x3, [sp, #16]; ldp x0, x1, [sp], #80
  br x16
  .popsection
)");
#endif

namespace gpuprobe::dry {
namespace {

Api api_of(const Library& library) {
  if (library.file.starts_with("libcudart")) return Api::kRuntime;
  if (library.file.starts_with("libcuda.")) return Api::kDriver;
  return library.file.starts_with("libnvidia-ml") ? Api::kNvml : Api::kLibrary;
}

void read_version(std::string_view path, Route& route) {
  const std::size_t suffix = path.rfind(".so.");
  if (suffix == path.npos) return;
  const std::vector<std::string_view> parts = split(path.substr(suffix + 4), '.');
  if (const Result<Count> major = parse_count(parts[0])) route.major = static_cast<int>(*major);
  if (parts.size() < 2) return;
  if (const Result<Count> minor = parse_count(parts[1])) route.minor = static_cast<int>(*minor);
}

int not_modelled() {
  return enter([](void*) { throw NotModelled{}; }, nullptr);
}

const Route* make_route(const Slot& slot) {
  const Library* library = find_library(slot.library());
  auto* route = new Route{.name = slot.function(), .library = library, .api = api_of(*library)};
  read_version(slot.library(), *route);
  read_version(slot.real_path(), *route);
  if (route->name.ends_with("_ptsz") || route->name.ends_with("_ptds")) {
    route->name.resize(route->name.rfind('_'));
    route->per_thread_stream = true;
  }
  const auto& entries = calls().entries();
  auto found = entries.find(cat(route->name, '@', route->major));
  if (found == entries.end()) found = entries.find(route->name);
  if (found != entries.end()) {
    route->function = found->second.function;
    route->needs = found->second.needs;
  } else if (route->api != Api::kLibrary || !route_library_call(*route)) {
    route->function = reinterpret_cast<void*>(&not_modelled);
  }
  return route;
}

void meet_needs(const Route& route) {
  if (route.needs == Needs::kNothing) return;
  const bool by_hand = route.api == Api::kDriver;
  require(!by_hand || Gpu::started(), cudaErrorInitializationError);
  Gpu::start(route.runtime_version());
  if (route.needs != Needs::kContext) return;
  if (!by_hand) gpu().contexts.make_primary_current_if_none();
  require(gpu().contexts.current().fault == cudaSuccess, gpu().contexts.current().fault);
}

int status_for(const Route& route, cudaError_t error) {
  if (route.api == Api::kRuntime) return last_error = error;
  if (route.api == Api::kDriver) {
    if (error == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
    return driver_error_name(error) != nullptr ? int{error} : CUDA_ERROR_INVALID_VALUE;
  }
  constexpr int kNvmlInvalidArgument = 2;
  const bool invalid = route.api == Api::kNvml && error == cudaErrorInvalidValue;
  return invalid ? kNvmlInvalidArgument : route.library->not_supported;
}

}  // namespace

std::recursive_mutex& call_mutex() {
  // Never destroyed, since programs call CUDA from their destructors. A child of fork gets a new
  // one, as the old belongs to a thread of the parent.
  static std::recursive_mutex* mutex = [] {
    pthread_atfork([] { mutex->lock(); }, [] { mutex->unlock(); },
                   [] {
                     mutex = new std::recursive_mutex;
                     Gpu::forked();
                   });
    return new std::recursive_mutex;
  }();
  return *mutex;
}

int enter(void (*run)(void* body), void* body) {
  const Route& route = *this_call;
  const std::lock_guard lock(call_mutex());
  try {
    meet_needs(route);
    run(body);
    return 0;
  } catch (const Failure& failure) {
    if (Gpu::started()) witness().call_failed();
    return status_for(route, failure.code);
  } catch (const NotModelled& unknown) {
    witness().not_modelled(unknown.detail);
  } catch (const std::exception& error) {
    witness().not_modelled(cat("(", error.what(), ")"));
  }
  return status_for(route, cudaErrorNotSupported);
}

void Calls::add_entry(std::string_view names, Entry entry) {
  for (const std::string_view name : split(names, ' ')) {
    if (!name.empty()) entries_.emplace(name, entry);
  }
}

const Calls& calls() {
  static const Calls* const table = [] {
    auto* all = new Calls;
    for (const auto add :
         {add_allocation_calls, add_array_calls, add_context_calls, add_copy_calls,
          add_device_calls, add_function_calls, add_graph_calls, add_graph_node_calls,
          add_launch_calls, add_lookup_calls, add_module_calls, add_nvml_calls, add_pool_calls,
          add_registration_calls, add_stream_calls, add_virtual_memory_calls}) {
      add(*all);
    }
    return all;
  }();
  return *table;
}

extern "C" [[gnu::used]] void* gpuprobe_dry_route(Slot* slot) {
  // Two threads may both make the route. They are equal, and one is leaked.
  const std::atomic_ref known(slot->route);
  if (known.load(std::memory_order_acquire) == nullptr) {
    known.store(make_route(*slot), std::memory_order_release);
  }
  this_call = known.load(std::memory_order_acquire);
  return this_call->function;
}

}  // namespace gpuprobe::dry
