#include "client/identify.hpp"

#include <dlfcn.h>
#include <link.h>

#include "core/base/try.hpp"
#include "core/kernel/target.hpp"
#include "io/binary.hpp"

namespace gpuprobe {
namespace {

Result<BinaryFile> read_origin(const gpuprobe_function& origin, const ReadOptions& options) {
  if (origin.image != nullptr) {
    return read_binary_bytes({static_cast<const char*>(origin.image), origin.image_size}, options);
  }
  if (origin.path != nullptr) return read_binary(origin.path, options);
  Dl_info symbol{};
  link_map* object = nullptr;
  if (origin.host_function == nullptr ||
      dladdr1(origin.host_function, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) ==
          0) {
    return not_found("the kernel's file is not known");
  }
  // The loader has no name for the program itself. This link still works after its file is rebuilt.
  return read_binary(*object->l_name == '\0' ? "/proc/self/exe" : object->l_name, options);
}

}  // namespace

std::optional<Kernel> identify(const gpuprobe_function& origin, const Kernel& loaded) {
  if (loaded.name.empty()) return std::nullopt;
  const Result<BinaryFile> file =
      read_origin(origin, {.name = loaded.name, .traits = true, .pointers = false});
  if (!file) return std::nullopt;
  const auto sm = [](const Kernel& kernel) {
    return parse_target(kernel.arch).value_or(Target{}).sm;
  };
  // Ranks the images as the driver does: the newest cubin that runs here, and only then the newest
  // PTX that could have been compiled for this GPU. 0 means that it cannot be the loaded image.
  constexpr int kAboveAnyPtx = 10'000;
  const auto preference = [&](const Kernel& kernel) {
    if (kernel.image == ImageKind::kPtx) return sm(kernel) <= sm(loaded) ? sm(kernel) : 0;
    const bool runs_here = sm(kernel) <= sm(loaded) && sm(kernel) / 10 == sm(loaded) / 10;
    const bool same_resources = kernel.registers == loaded.registers &&
                                kernel.static_shared == loaded.static_shared &&
                                kernel.max_threads == loaded.max_threads;
    return runs_here && same_resources ? kAboveAnyPtx + 2 * sm(kernel) + kernel.arch.ends_with('a')
                                       : 0;
  };
  const Kernel* best = nullptr;
  bool ambiguous = false;
  for (const Kernel& kernel : file->kernels) {
    const int to_beat = best == nullptr ? 1 : preference(*best);
    if (preference(kernel) < to_beat) continue;
    ambiguous =
        best != nullptr && preference(kernel) == to_beat && (ambiguous || best->id != kernel.id);
    best = &kernel;
  }
  if (best == nullptr || ambiguous) return std::nullopt;
  Kernel known = *best;
  known.registers = loaded.registers;
  known.static_shared = loaded.static_shared;
  known.stack = loaded.stack;
  known.max_threads = loaded.max_threads;
  if (loaded.launch_bounds) known.launch_bounds = loaded.launch_bounds;
  if (!known.barriers) known.barriers = loaded.barriers;
  // The program may have set these as attributes.
  known.cluster = loaded.cluster;
  // It is loaded, so no rule about images applies.
  known.image = ImageKind::kDescribed;
  return known;
}

}  // namespace gpuprobe
