#include "run/guard/context.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/demangle.hpp"
#include "core/kernel/index.hpp"
#include "cuda/function.hpp"
#include "io/file.hpp"
#include "run/guard/driver_thread.hpp"
#include "run/ledger/libraries.hpp"
#include "run/report/kernel_title.hpp"

namespace gpuprobe {
namespace {

const Kernel* kernel_in(const ModuleCode::Image& image, const std::string& name) {
  const auto found = image.kernels.find(name);
  return found == image.kernels.end() ? nullptr : &found->second;
}

// Adds what only the code shows to what the driver tells of a kernel.
Kernel merged(Kernel loaded, const Kernel* source) {
  if (source == nullptr) return loaded;
  if (source->image == ImageKind::kCubin && source->registers == loaded.registers) return *source;
  loaded.required_block = source->required_block;
  loaded.max_cluster_size = source->max_cluster_size;
  loaded.grid_counts_clusters = source->grid_counts_clusters;
  loaded.device_runtime = source->device_runtime;
  loaded.max_blocks_per_sm = source->max_blocks_per_sm;
  loaded.unbounded_stack = source->unbounded_stack;
  loaded.null_call = source->null_call;
  loaded.pointers = source->pointers;
  loaded.module_globals = source->module_globals;
  loaded.calls_printf = source->calls_printf;
  loaded.calls_malloc = source->calls_malloc;
  return loaded;
}

// Whether the driver runs this very image, so that there is nothing to ask it.
bool runs_as_it_is(const Kernel* image) {
  static const bool ignores_cubins = environment("CUDA_FORCE_PTX_JIT").value_or("0") != "0" ||
                                     environment("CUDA_FORCE_JIT").value_or("0") != "0";
  return image != nullptr && image->image == ImageKind::kCubin && !image->unlinked &&
         image->registers && image->stack && !ignores_cubins;
}

// The kernel has no registers if neither its image nor the driver can tell them.
Kernel read_kernel(const Context& context, void* handle, std::string name, ModuleCode* code) {
  const auto image_of = [&](const std::string& mangled) {
    return code != nullptr ? kernel_in(code->image_for(context.gpu), mangled) : nullptr;
  };
  if (const Kernel* image = image_of(name); handle != nullptr && runs_as_it_is(image))
    return *image;
  const auto read = [handle, gpu = context.gpu] {
    const Result<CUfunction> function = function_of(handle);
    Result<Kernel> kernel = function ? read_function(*function, gpu) : function.error();
    return kernel ? *std::move(kernel) : Kernel{};
  };
  Kernel kernel =
      handle != nullptr ? ask_driver(context.handle, read).value_or(Kernel{}) : Kernel{};
  if (kernel.name.empty()) kernel.name = std::move(name);
  kernel.demangled = demangle(kernel.name);
  const Kernel* image = image_of(kernel.name);
  return merged(std::move(kernel), image);
}

}  // namespace

std::string KnownKernel::title() const { return kernel_title(loaded); }

Report KnownKernel::report(Finding finding) const {
  return {.finding = std::move(finding),
          .subject = title(),
          .library = library,
          .gpu = judged_on->name};
}

Context::Context(CUcontext handle, std::uint32_t id, Profile gpu, std::optional<Profile> as)
    : handle(handle), id(id), gpu(std::move(gpu)), as(std::move(as)) {}

void Context::choose_judge(KnownKernel& known, ModuleCode* code,
                           std::vector<Report>& reports) const {
  known.judged_on = &gpu;
  known.judged = known.loaded;
  if (!as || is_nvidia_library(known.library)) return;

  known.judged_on = &*as;
  if (code == nullptr || code->library().empty()) return;
  const ModuleCode::Image& image = code->image_for(*as);
  const Kernel* there = kernel_in(image, known.loaded.name);
  if (there != nullptr && there->image == ImageKind::kCubin) known.judged = *there;
  if (image.missing) {
    // Authors build for their own card and release for many, so this is no error yet.
    reports.push_back({.finding = *image.missing, .subject = known.library, .gpu = as->name});
    reports.back().finding.severity = Severity::kWarning;
  }
}

Function& Context::function(void* handle, const char* name, const ModuleIndex& index,
                            std::vector<Report>& reports) {
  Function& function = functions_[handle];
  if (function.handle != nullptr) return function;
  if (handle == nullptr && name != nullptr) {
    const auto named = kernels_.lower_bound(cat(name, ' '));
    if (named != kernels_.end() && named->second.loaded.name == name) {
      return function = {.kernel = &named->second};
    }
  }
  ModuleCode* code = index.find(handle);
  const std::string_view indexed = handle != nullptr ? index.kernel_name(handle) : "";
  Kernel kernel = read_kernel(
      *this, handle, std::string(indexed.empty() && name != nullptr ? name : indexed), code);
  function = {.handle = kernel.registers ? handle : nullptr, .code = code};
  // A kernel that could not be read sorts after one of its name that could.
  const std::string key = cat(kernel.name, ' ', kernel.registers ? cat(*kernel.registers) : "?",
                              ' ', kernel.static_shared.value_or(0), ' ', kernel.stack.value_or(0),
                              ' ', kernel.max_threads.value_or(0), ' ', kernel.id);
  const auto [entry, is_new] = kernels_.try_emplace(key);
  KnownKernel& known = *(function.kernel = &entry->second);
  if (!is_new) return function;
  known.loaded = std::move(kernel);

  known.library = code != nullptr && !code->library().empty() ? code->library() : calling_library();
  known.compiled_at_run_time =
      code != nullptr && code->library().empty() && has_run_time_compiler();
  if (code != nullptr) known.no_image = code->image_for(gpu).missing;
  choose_judge(known, code, reports);
  return function;
}

void Context::graph_launched(CUstream stream) {
  graph_tick_ = next_tick();
  graph_stream_ = stream;
}

void Context::synchronised() {
  last_wait_ = synchronised_ = now();
  streams_synchronised_.clear();
}

void Context::synchronised(CUstream stream) {
  // Forgetting a stream only makes more kernels suspects.
  constexpr std::size_t kMostStreams = 4096;
  if (streams_synchronised_.size() == kMostStreams) streams_synchronised_.clear();
  last_wait_ = streams_synchronised_[stream] = now();
}

bool Context::in_flight(const KnownKernel& kernel, Tick tick) const {
  const auto unfinished = [&](Tick launch, CUstream stream) {
    const auto found = streams_synchronised_.find(stream);
    return launch > (found == streams_synchronised_.end() ? synchronised_ : found->second);
  };
  if (tick == 0) return false;
  return unfinished(tick, kernel.stream) ||
         (kernel.in_graph && unfinished(graph_tick_, graph_stream_));
}

std::vector<const KnownKernel*> Context::kernels_in_flight() const {
  std::multimap<Tick, const KnownKernel*, std::greater<>> by_tick;
  for (const auto& [key, kernel] : kernels_) {
    if (const Tick tick = kernel.tick; in_flight(kernel, tick)) by_tick.emplace(tick, &kernel);
  }
  std::vector<const KnownKernel*> kernels;
  for (const auto& [tick, kernel] : by_tick) kernels.push_back(kernel);
  return kernels;
}

}  // namespace gpuprobe
