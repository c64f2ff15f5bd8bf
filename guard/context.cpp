#include "guard/context.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/kernel/demangle.hpp"
#include "core/kernel/index.hpp"
#include "cuda/function.hpp"
#include "guard/libraries.hpp"

namespace gpuprobe {
namespace {

// These choose their kernels by the compute capability, which --as cannot change.
bool chooses_by_architecture(std::string_view library) {
  return std::ranges::any_of(
      std::array{"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse",
                 "libcutensor", "libnccl", "libnpp", "libnvinfer"},
      [&](const char* name) { return library.starts_with(name); });
}

const Kernel* kernel_in(const Code::Image& image, const std::string& name) {
  const auto found = image.kernels.find(name);
  return found == image.kernels.end() ? nullptr : &found->second;
}

// A cubin tells all that the driver does and more. PTX adds to what the driver tells.
Kernel merged(Kernel loaded, const Kernel* source) {
  if (source == nullptr) return loaded;
  if (source->image == ImageKind::kCubin && source->registers == loaded.registers) return *source;
  loaded.unbounded_stack = source->unbounded_stack;
  loaded.null_call = source->null_call;
  loaded.pointers = source->pointers;
  return loaded;
}

}  // namespace

Launch LaunchShape::launch() const {
  return {.grid = grid,
          .block = block,
          .dynamic_shared = dynamic_shared,
          .opt_in = opt_in < 0 ? std::nullopt : std::optional(opt_in),
          .cluster = cluster == Dim3{0, 0, 0} ? std::nullopt : std::optional(cluster),
          .non_portable_cluster = non_portable_cluster,
          .cooperative = cooperative};
}

std::size_t LaunchShape::Hash::operator()(const LaunchShape& shape) const {
  std::size_t hash = 0;
  for (const Count value : {shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x, shape.block.y,
                            shape.dynamic_shared}) {
    hash = hash * 1'000'003 + static_cast<std::size_t>(value);
  }
  return hash;
}

std::string KnownKernel::title() const {
  constexpr std::size_t kLongest = 200;
  const std::string_view name = short_name(loaded);
  if (name.empty()) return "an unnamed kernel";
  return cat(name.substr(0, kLongest), name.size() > kLongest ? "..." : "");
}

Report KnownKernel::report(Finding finding) const {
  return {.finding = std::move(finding),
          .subject = title(),
          .library = library,
          .gpu = judged_on->name};
}

Context::Context(std::uint32_t id, Profile gpu, std::optional<Profile> as)
    : id(id), gpu(std::move(gpu)), as(std::move(as)) {}

KnownKernel Context::read_kernel(CUfunction function, const char* name, Code* code,
                                 std::vector<Report>& reports) const {
  KnownKernel known{.judged_on = &gpu};
  if (function != nullptr) {
    if (Result<Kernel> read = read_function(function, gpu)) known.loaded = *std::move(read);
  }
  if (known.loaded.name.empty() && name != nullptr) known.loaded.name = name;
  const std::string mangled = known.loaded.name;
  known.loaded.demangled = demangle(mangled);
  known.library = code != nullptr && !code->library().empty() ? code->library() : calling_library();
  if (code != nullptr) {
    known.loaded = merged(known.loaded, kernel_in(code->image_for(gpu), mangled));
    if (!known.loaded.registers) known.no_image = code->image_for(gpu).missing;
  }
  known.judged = known.loaded;
  if (!as || chooses_by_architecture(known.library)) return known;

  known.judged_on = &*as;
  if (code == nullptr || code->library().empty()) return known;
  const Code::Image& image = code->image_for(*as);
  const Kernel* there = kernel_in(image, mangled);
  if (there != nullptr && there->image == ImageKind::kCubin) known.judged = *there;
  if (image.missing) {
    // Authors build for their own card and release for many, so this is no error yet.
    reports.push_back({.finding = *image.missing, .subject = known.library, .gpu = as->name});
    reports.back().finding.severity = Severity::kWarning;
  }
  return known;
}

Function& Context::function(void* handle, const char* name, const CodeIndex& code,
                            std::vector<Report>& reports) {
  Function& function = functions_[handle];
  if (function.function != nullptr) return function;
  if (handle == nullptr && name != nullptr) {
    const auto named = kernels_.lower_bound(cat(name, ' '));
    if (named != kernels_.end() && named->second.loaded.name == name) {
      return function = {.kernel = &named->second};
    }
  }
  const Result<CUfunction> resolved = function_of(handle);
  function = {.function = resolved ? *resolved : nullptr};
  KnownKernel known = read_kernel(function.function, name, code.find(handle), reports);
  const Kernel& kernel = known.loaded;
  // A kernel that could not be read sorts after one of its name that could.
  const std::string key = cat(kernel.name, ' ', kernel.registers ? cat(*kernel.registers) : "?",
                              ' ', kernel.static_shared.value_or(0), ' ', kernel.stack.value_or(0),
                              ' ', kernel.max_threads.value_or(0), ' ', kernel.id);
  function.kernel = &kernels_.try_emplace(key, std::move(known)).first->second;
  return function;
}

void Context::graph_launched(CUstream stream) {
  graph_tick_ = launched();
  graph_stream_ = stream;
}

void Context::synchronised() {
  synchronised_ = now_;
  streams_synchronised_.clear();
}

void Context::synchronised(CUstream stream) {
  // Forgetting a stream only makes more kernels suspects.
  constexpr std::size_t kMostStreams = 4096;
  if (streams_synchronised_.size() == kMostStreams) streams_synchronised_.clear();
  streams_synchronised_[stream] = now_;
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
  std::vector<const KnownKernel*> kernels;
  for (const auto& [key, kernel] : kernels_) {
    if (in_flight(kernel, kernel.tick)) kernels.push_back(&kernel);
  }
  std::ranges::sort(kernels, std::greater{}, &KnownKernel::tick);
  return kernels;
}

}  // namespace gpuprobe
